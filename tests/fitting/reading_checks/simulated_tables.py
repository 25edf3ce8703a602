"""Simulated tables with columns that leak behavior. The learners share no code with rwcore."""

import math
import random

RULES = ("delta", "perseverating", "forgetting", "two-rates", "win-stay", "biased", "random")


class Agent:
    """A participant who follows one of `RULES`, with separate values in each context."""

    def __init__(self, rng, rule, option_count):
        self.rng, self.rule, self.option_count = rng, rule, option_count
        self.rate = 1 if rule == "win-stay" else rng.uniform(0.15, 0.6)
        self.weight = 0 if rule == "random" else rng.uniform(3, 8)
        self.values, self.last_choices = {}, {}

    def get_values(self, context):
        return self.values.setdefault(context, [0.5] * self.option_count)

    def choose_option(self, context):
        utilities = [self.weight * value for value in self.get_values(context)]
        if self.rule == "biased":
            utilities[0] += 1.5
        if self.rule == "perseverating" and context in self.last_choices:
            utilities[self.last_choices[context]] += 2
        return self.rng.choices(range(self.option_count), list(map(math.exp, utilities)))[0]

    def learn_outcome(self, context, choice, outcome):
        values = self.get_values(context)
        error = outcome - values[choice]
        if self.rule in ("forgetting", "win-stay"):
            decay = 1 if self.rule == "win-stay" else 0.3
            values[:] = [
                value if option == choice else value + decay * (0.5 - value)
                for option, value in enumerate(values)
            ]
        values[choice] += self.rate * error * (0.2 if self.rule == "two-rates" and error < 0 else 1)
        self.last_choices[context] = choice


def simulate_choice_rows(
    seed, rule="delta", participant_count=8, option_count=2, context_count=1,
    stage_count=4, stage_length=20, restarts=False,
):  # fmt: skip
    """Return a dict for each trial. The best option changes with each "stage".

    The true columns are participant, choice, reward, stage and room, which is the context.
    """
    rng, rows = random.Random(seed), []
    for participant in range(participant_count):
        agent, first_best = Agent(rng, rule, option_count), rng.randrange(option_count)
        previous_choice = previous_outcome = total = 0
        for trial in range(stage_count * stage_length):
            stage, context = trial // stage_length, rng.randrange(context_count)
            if restarts and trial % stage_length == 0:
                agent.values, agent.last_choices = {}, {}
            best = (first_best + stage + context) % option_count
            values, choice = list(agent.get_values(context)), agent.choose_option(context)
            outcome = int(rng.random() < (0.8 if choice == best else 0.2))
            agent.learn_outcome(context, choice, outcome)
            total += outcome
            latency = 1.2 - 0.6 * values[choice] + rng.gauss(0, 0.1)
            rows.append(
                {
                    "participant": f"p{participant}",
                    "choice": "ABCD"[choice],
                    "reward": outcome,
                    "stage": stage + 1,
                    "room": f"r{context}",
                    "best": "ABCD"[best],
                    "hit": int(choice == best),
                    "stayed": int(choice == previous_choice),
                    "hue": ("red", "blue")[choice % 2],
                    "before": "ABCD"[previous_choice],
                    "lagged": previous_outcome,
                    "sound": ("buzz", "chime")[outcome],
                    "total": total,
                    "latency": round(latency, 3),
                    "speed": "fast" if latency < 0.85 else "slow",
                    "q": round(agent.get_values(context)[choice], 3),
                    "delta": round(outcome - values[choice], 3),
                    "greedy": "ABCD"[values.index(max(values))],
                    "hand": rng.choice(["near", "far"]),
                    "jitter": rng.choice([500, 750, 1000]),
                }
            )
            previous_choice, previous_outcome = choice, outcome
    return rows


def simulate_rating_rows(seed, participant_count=4, context_count=1, trial_count=48, drift=0):
    """Return a dict for each rating of two cues. `drift` lowers ratings by this much per trial."""
    rng, rows = random.Random(seed), []
    for participant in range(participant_count):
        rate, values = rng.uniform(0.15, 0.5), {}
        for trial in range(trial_count):
            cue, context = rng.randrange(2), rng.randrange(context_count)
            shock = int(rng.random() < (0.75 if cue == context else 0.1))
            value = values.get((cue, context), 0)
            values[cue, context] = value + rate * (shock - value)
            rating = round(25 + 60 * value - drift * trial + rng.gauss(0, 7))
            rows.append(
                {
                    "participant": f"p{participant}",
                    "cue": ("square", "star")[cue],
                    "shock": shock,
                    "rating": rating,
                    "room": f"r{context}",
                    "half": 2 * trial // trial_count,
                    "high": int(rating > 45),
                    "event": f"{cue}-{shock}",
                    "expected": round(value, 3),
                    "jitter": rng.choice([500, 750, 1000]),
                }
            )
    return rows


def select_columns(rows, *headings, **renamed):
    """Return `rows` with only `headings`, and a column for each function in `renamed`."""
    return [
        {heading: row[heading] for heading in headings}
        | {heading: get_cell(row) for heading, get_cell in renamed.items()}
        for row in rows
    ]
