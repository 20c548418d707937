"""Snooping caches as a textbook draws them, written apart from the C that they check."""

from collections import Counter, OrderedDict

# What a cache does on seeing another's read: its next state, and whether it writes the line back.
ON_ANOTHERS_READ = {
    "msi": {"M": ("S", True), "S": ("S", False)},
    "mesi": {"M": ("S", True), "E": ("S", False), "S": ("S", False)},
    "moesi": {"M": ("O", False), "O": ("O", False), "E": ("S", False), "S": ("S", False)},
}


class Cache:
    def __init__(self, shape):
        self.shape, self.counts = shape, Counter()
        self.sets = [OrderedDict() for _ in range(shape.sets)]
        self.written_since_loss = OrderedDict()

    def set_of(self, line):
        return self.sets[line % self.shape.sets]

    def state(self, line):
        return self.set_of(line).get(line, "I")


class Bus:
    def __init__(self, protocol, cores, shape):
        self.protocol, self.shape = protocol, shape
        self.caches = [Cache(shape) for _ in range(cores)]
        self.transitions = Counter()

    def change(self, cache, line, state, reason):
        if state != cache.state(line):
            self.transitions[cache.state(line), state, reason] += 1
        cache.set_of(line)[line] = state
        if state == "I":
            del cache.set_of(line)[line]

    def access(self, core, writes, address):
        own, line = self.caches[core], address // self.shape.line
        holders = [cache for cache in self.caches if cache is not own and cache.state(line) != "I"]
        own.counts["Dw" if writes else "Dr"] += 1
        if own.state(line) == "I":
            self.miss(own, holders, writes, address)
        elif writes and own.state(line) in "SO":
            own.counts["upgrades"] += 1
        if writes:
            self.write(own, holders, address)
        elif own.state(line) == "I":
            self.read(own, holders, line)
        own.set_of(line).move_to_end(line)
        states = "".join(cache.state(line) for cache in self.caches).replace("I", "")
        assert states in ("M", "E") or states.replace("S", "") in ("", "O")

    def miss(self, own, holders, writes, address):
        line = address // self.shape.line
        own.counts.update(["D1mw", "bus_read_exclusives"] if writes else ["D1mr", "bus_reads"])
        own.counts["bus_bytes"] += self.shape.line
        if any(cache.state(line) in "MO" for cache in holders):
            own.counts["transfers"] += 1
        if (written := own.written_since_loss.pop(line, None)) is not None:
            own.counts["true_sharing" if address in written else "false_sharing"] += 1
        if len(own.set_of(line)) == self.shape.ways:
            oldest = next(iter(own.set_of(line)))
            if own.state(oldest) in "MO":
                own.counts.update(bus_writebacks=1, bus_bytes=self.shape.line)
            self.change(own, oldest, "I", "eviction")

    def read(self, own, holders, line):
        for cache in holders:
            state, writes_back = ON_ANOTHERS_READ[self.protocol][cache.state(line)]
            self.change(cache, line, state, "another's read")
            if writes_back:
                cache.counts["bus_writebacks"] += 1
        self.change(own, line, "S" if holders or self.protocol == "msi" else "E", "own read")

    def write(self, own, holders, address):
        line = address // self.shape.line
        for cache in holders:
            self.change(cache, line, "I", "another's write")
            cache.counts["invalidations"] += 1
            cache.written_since_loss[line] = set()
            if len(cache.written_since_loss) > self.shape.lines:
                cache.written_since_loss.popitem(last=False)
        self.change(own, line, "M", "own write")
        for cache in self.caches:
            cache.written_since_loss.get(line, set()).add(address)
