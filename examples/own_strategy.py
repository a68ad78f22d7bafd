"""A strategy of your own. Try it with: formicary run --plugin examples/own_strategy.py --sync strongest"""

from dataclasses import dataclass

import numpy as np

import formicary


@formicary.register("strongest")
@dataclass(frozen=True)
class Strongest:
    """Every slot takes the strongest trail that any colony has."""

    def share(self, colony):
        return colony.pheromone.copy()

    def merge(self, own, heard):
        return formicary.Lesson(pheromone=np.max([own, *heard], axis=0))


if __name__ == "__main__":
    print(formicary.solve("garden", algorithm="acs", colonies=3, sync=Strongest(), iterations=200))
