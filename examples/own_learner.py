"""A learner of your own. Try it: mpiexec -n 2 python examples/own_learner.py"""

from dataclasses import dataclass

import numpy as np

import formicary


@formicary.register("expected-sarsa")
@dataclass
class ExpectedSarsa(formicary.Agent):
    learning_rate: float = 0.3
    epsilon: float = 0.1

    def prepare(self, env):
        self.values = np.zeros((self.states, self.actions))
        self.visits = np.zeros((self.states, self.actions), int)

    def act(self, observation, info):
        if self.random.random() < self.epsilon:
            return self.random.integers(self.actions)
        return self.values[self.state_of(observation)].argmax()

    def learn(self, observation, action, reward, following, terminated, truncated):
        slot, ahead = (self.state_of(observation), action), self.values[self.state_of(following)]
        expected = 0 if terminated else (1 - self.epsilon) * ahead.max() + self.epsilon * ahead.mean()
        self.values[slot] += self.learning_rate * (reward + 0.99 * expected - self.values[slot])
        self.visits[slot] += 1


if __name__ == "__main__":
    print(formicary.train("Taxi-v4", algorithm="expected-sarsa", colonies=8, steps=30_000))
