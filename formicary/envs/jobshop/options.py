"""What the result of a job shop says."""

from formicary.core.options import Entry


class ScheduleScore:
    makespan = Entry[float]("Job shop: when the last operation ends.")
    starts = Entry[list[list[float]]]("Job shop: for each job, when each of its operations starts.")
