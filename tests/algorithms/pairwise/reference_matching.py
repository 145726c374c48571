"""Greedy pairing of neighbours, with a list and a set."""


def greedy(line, used):
    waiting, pairs = list(line), []
    while waiting:
        item = waiting.pop(0)
        partner = next((other for other in waiting if frozenset((item, other)) not in used), None)
        if partner is not None:
            waiting.remove(partner)
            pairs.append([item, partner])
    return pairs
