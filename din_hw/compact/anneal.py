"""The search: many sweeps, on ever larger batches, while the price of a LUT holds the budget."""

from dataclasses import dataclass, replace

import numpy as np

from din_hw.compact import bitsets
from din_hw.compact.bitsets import WORD, Indices, words_for
from din_hw.compact.heads import Ballot, Codebook, Head, Q
from din_hw.compact.lessons import Lessons
from din_hw.compact.literals import LiteralPool
from din_hw.compact.loss import Floats, Loss, Rows, score_rows
from din_hw.compact.netlist import ALL_ONES, Lut, Netlist, copy_of, tidy, with_seedlings
from din_hw.compact.screen import make_screen
from din_hw.compact.sweep import DRAWS, Rules, make_visit, sweep
from din_hw.compact.wiring import FAN_IN, Wiring

P = dict(
    res=2.0, near=1e-3, b0=8192,
    b1=32768,
    h0=0.3,
    h1=0.8,
    t0=1.0,
    kick=0.15,
    seed=0.5,
    sample=384,
    words=16,
    depth=8,
    over=1.0,
    s0=2.0,
    s1=4.0,
    floor=1e-5,
    window=4,
    mix=0.5,
    end=0.88,
    gain=0.5,
    log=0,
)


@dataclass(frozen=True)
class Network:
    head: Head
    netlist: Netlist
    lut_price: float


@dataclass(frozen=True)
class Search:
    pool: LiteralPool
    lessons: Lessons
    rng: np.random.Generator

    def luts(self, network: Network) -> int:
        return network.head.price + network.netlist.price(self.pool.prices)

    def score(self, network: Network, words: slice = slice(None), loss: Loss | None = None) -> Rows:
        lessons = self.lessons
        outputs = network.netlist.run(lessons.by_literal[:, words])
        start, stop, _ = words.indices(len(lessons) // WORD)
        part = slice(start * WORD, stop * WORD)
        loss = loss or network.head.loss(None, 1.0, 1.0)
        return score_rows(loss, outputs, lessons.labels[part], lessons.weights[part])

    def error(self, network: Network) -> float:
        rows = self.score(network)
        return float(np.mean(rows.weights * (network.head.answers(rows) != rows.labels)))

    def start(self, head: Head, budget: int) -> Network:
        first, count = len(self.pool), len(head.groups)
        if isinstance(head, Codebook):
            cheap = np.flatnonzero(self.pool.prices <= 1)
            luts = [copy_of(int(signal)) for signal in self.rng.choice(cheap, count)]
        else:
            luts = [Lut((), ALL_ONES * (index % len(head.votes) % 2)) for index in range(count)]
        netlist = Netlist(first, tuple(luts), tuple(range(first, first + count)))
        return Network(head, netlist, 0.1 / budget)

    def anneal(self, network: Network, budget: int, work: float, start: float = 0.0) -> Network:
        done, head = 0.0, network.head
        best, least = network, np.inf
        rows = self.score(network, slice(0, 64))
        epoch = 0
        while done < work:
            progress = start + (1 - start) * done / work
            hardness = P["h0"] + (P["h1"] - P["h0"]) * progress
            scale = P["s0"] * (P["s1"] / P["s0"]) ** progress
            if isinstance(head, Ballot):
                scale /= np.sqrt(np.square(head.votes).sum())
            loss = head.loss(rows, hardness, scale, P["res"] * max(0, 1 - progress / 0.3)); Q["near"] = P["near"]
            size = P["b0"] * (P["b1"] / P["b0"]) ** (progress**2)
            is_ending = progress > P["end"]
            if is_ending:
                size *= 2
            luts = self.luts(network)
            target = budget * (1 + (P["over"] - 1) * max(0, 1 - progress / 0.7))
            rules = Rules(
                price=network.lut_price,
                temperature=network.lut_price * P["t0"] * max(0.0, 1 - progress / P["end"]),
                kick=P["kick"],
                room=int(target * (1 if is_ending else 1.1)) - luts,
                depth=P["depth"],
                sample=P["sample"],
            )
            network, rows, spent = self.step(network, loss, rules, words_for(int(size)))
            done += spent
            luts = self.luts(network)
            excess = (luts - target + 0.5 * is_ending) / (target - head.price + 1)
            factor = np.exp(np.clip(P["gain"] * 2 * excess, -0.2, 0.2))
            if is_ending and luts > budget:
                factor = max(factor, 1.15)
            network = replace(network, lut_price=max(P["floor"], network.lut_price * factor))
            epoch += 1
            if P["log"] and epoch % P["log"] == 0:
                print(
                    f"{epoch} {progress:.2f} luts {luts} price {network.lut_price:.2e} err {self.error(network):.4f}"
                )
            if is_ending and luts <= budget:
                error = self.error(network) + P["floor"] * luts
                if error < least:
                    best, least = network, error
            if done >= work and least == np.inf:
                done = work * 0.999
        P["epochs"] = epoch
        return best

    def step(
        self, network: Network, loss: Loss, rules: Rules, words: int
    ) -> tuple[Network, Rows, float]:
        """One sweep on a fresh batch."""
        rng, first = self.rng, len(self.pool)
        chosen, weights = self._batch(network, loss, words)
        netlist = with_seedlings(
            network.netlist, int(P["seed"] * len(network.netlist.luts)) + 1, rng
        )
        inputs, tables = netlist.arrays()
        nodes = WORD * words_for(len(tables))
        signals = first + nodes

        by_row = np.empty((len(chosen), signals // WORD), np.int64)
        by_row[:, : first // WORD] = literals = self.lessons.by_row[chosen]
        values = np.empty((signals + nodes + 1, len(chosen) // WORD), np.int64)
        bitsets.transpose(literals, values, 0, len(chosen) // WORD)
        values[first:signals] = 0
        bitsets.evaluate(values, first, inputs, tables)
        bitsets.transpose(values, by_row, first // WORD, signals // WORD)

        outputs = np.array(netlist.outputs)
        wiring = Wiring(
            np.zeros((signals, FAN_IN), np.int64),
            np.zeros(signals, np.int64),
            np.zeros(signals, np.int64),
            outputs,
            first,
            *np.zeros((5, signals), np.int64),
            np.zeros(FAN_IN * signals, np.int64),
        )
        used = slice(first, first + len(tables))
        wiring.inputs[used], wiring.tables[used] = inputs, tables
        wiring.prices[:first], wiring.prices[used] = self.pool.prices, inputs[:, 1] > 0
        rows = score_rows(loss, values[outputs], self.lessons.labels[chosen], weights)
        skipped = np.zeros(signals, bool)
        skipped[outputs] = (wiring.inputs[outputs, 0] >= first) & (
            rng.random(len(outputs)) > P["seed"] / 4
        )
        turns = first + rng.permutation(np.flatnonzero(~skipped[used]))
        screen = make_screen(by_row, min(P["words"], signals // WORD))
        order, draws = rng.permutation(signals // WORD), rng.random((len(turns), DRAWS))
        visit = make_visit(len(chosen), signals)
        sweep(wiring, values, loss, rows, screen, visit, rules, turns, order, draws)

        live = wiring.order[: np.count_nonzero(wiring.readers[first:])]
        luts = {
            node: Lut(tuple(sources), table)
            for node, sources, table in zip(
                live.tolist(),
                wiring.inputs[live].tolist(),
                wiring.tables[live].tolist(),
                strict=True,
            )
        }
        netlist = tidy(first, luts, netlist.outputs, self.pool.expand)
        spent = (len(turns) + 20) * (len(chosen) + 8000) * 1e-8
        return replace(network, netlist=netlist), rows, spent

    def _batch(self, network: Network, loss: Loss, words: int) -> tuple[Indices, Floats]:
        """Rows drawn more often where the loss is high, with weights that undo the bias."""
        available = len(self.lessons) // WORD
        if words >= available:
            return np.arange(len(self.lessons)), self.lessons.weights / len(self.lessons)
        width = min(available, P["window"] * words)
        start = int(
            self.rng.integers(available // width * 4 + 1)
            * (available - width)
            // (available // width * 4)
        )
        rows = self.score(network, slice(start, start + width), loss)
        hard = np.sqrt(np.maximum(rows.losses, 0))
        appeal = rows.weights * (P["mix"] * hard.mean() + (1 - P["mix"]) * hard + 1e-9) + 1e-15
        size = words * WORD
        chances = np.minimum(1, appeal * size / appeal.sum())
        for _ in range(2):
            chances = np.minimum(1, chances * size / chances.sum())
        reach = np.cumsum(chances)
        chosen = np.searchsorted(reach, (np.arange(size) + self.rng.random()) * (reach[-1] / size))
        chosen = chosen.clip(max=len(reach) - 1)
        weights = rows.weights[chosen] / chances[chosen] * (reach[-1] / size / len(reach))
        return chosen + start * WORD, weights
