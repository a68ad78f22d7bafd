"""What the result of a quadratic assignment says."""

from formicary.core.options import Entry


class AssignmentScore:
    assignment = Entry[list[int]]("QAP: each facility's location, zero-based.")
    assignment_names = Entry[dict[str, str]]("QAP: the same by name, if the matrices have names.")
