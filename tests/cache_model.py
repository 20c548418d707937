"""A slow, obvious cache, written apart from the C that it checks."""

from collections import Counter

READ, WRITE, MODIFY, FETCH = range(4)
MASK = 2**64 - 1


def splitmix64(state):
    while True:
        state = z = (state + 0x9E3779B97F4A7C15) & MASK
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & MASK
        z = (z ^ z >> 27) * 0x94D049BB133111EB & MASK
        yield z ^ z >> 31


class Cache:
    def __init__(self, shape, policy):
        self.shape, self.policy = shape, policy
        self.sets, self.dirty, self.clock = [[] for _ in range(shape.sets)], set(), 0
        self.loaded_at, self.used_at = {}, {}
        self.random = splitmix64(policy.seed)
        self.counts = Counter()

    def lines_of(self, address, size):
        return range(address // self.shape.line, (address + size - 1) // self.shape.line + 1)

    def victim(self, ways):
        if self.policy.replacement == "random":
            return ways[next(self.random) % len(ways)]
        if self.policy.replacement == "plru":
            # Each node of the tree points away from the half that was used last.
            while len(ways) > 1:
                halves = ways[: len(ways) // 2], ways[len(ways) // 2 :]
                ways = min(halves, key=lambda half: max(map(self.used_at.get, half)))
            return ways[0]
        times = self.loaded_at if self.policy.replacement == "fifo" else self.used_at
        return min(ways, key=times.get)

    def access(self, kind, address, size):
        """Returns the lines that missed."""
        missed, passed = [], kind in (WRITE, MODIFY) and self.policy.write_through
        for line in self.lines_of(address, size):
            self.clock += 1
            ways = self.sets[line % len(self.sets)]
            if line not in ways:
                missed.append(line)
                if kind == WRITE and not self.policy.write_allocate:
                    passed = True
                    continue
                if len(ways) < self.shape.ways:
                    ways.append(line)
                else:
                    old = self.victim(ways)
                    ways[ways.index(old)] = line
                    self.counts["evictions"] += 1
                    self.counts["writebacks"] += old in self.dirty
                    self.dirty.discard(old)
                self.loaded_at[line] = self.clock
            self.used_at[line] = self.clock
            if kind in (WRITE, MODIFY) and not self.policy.write_through:
                self.dirty.add(line)
        self.counts["writethroughs"] += passed
        self.counts["D1mw" if kind == WRITE else "D1mr"] += bool(missed)
        return missed
