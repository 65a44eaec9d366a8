"""Random loads, and what should become of them. It knows the rules, and nothing of the package.

Every record is a Well with a name of its own, by which it is found again whatever id it was given.
"""

from collections import Counter
from dataclasses import dataclass, field

PREFIX = "opendes:master-data--Well:"
OURS, THEIRS = "data.ours@opendes.example.com", "data.theirs@opendes.example.com"
TAGS = ("tag-a", "tag-b", "tag-c")
OUTSIDE = f"{PREFIX}outside"

FOUND_BEFORE_WRITING = ("schema", "missing reference", "legal tag", "conflict")
FOUND_BY_STORAGE = ("policy", "country", "group", "domain")


@dataclass(eq=False)
class Node:
    name: str
    anonymous: bool
    tag: str
    flaw: str | None
    before: str | None  # on the platform: same, older, deleted, not ours, or hidden
    copies: int
    outside: bool
    links: list["Node"] = field(default_factory=list, repr=False)
    parents: list["Node"] = field(default_factory=list, repr=False)

    @property
    def id(self):
        return f"surrogate-key:{self.name}" if self.anonymous else PREFIX + self.name

    @property
    def needs(self):
        return self.links + self.parents

    @property
    def held(self):
        return self.before in ("same", "older", "not ours")


def generate(random):
    """Some loads have no flaw at all, and some none that only Storage finds."""
    flaws = random.choice([(), FOUND_BEFORE_WRITING, *[(*FOUND_BEFORE_WRITING, *FOUND_BY_STORAGE, "crash")] * 3])
    befores = ["same", "older", "deleted", *(["hidden"] if flaws else []), *(["not ours"] if "policy" in flaws else [])]
    nodes = [_node(random, f"n{number}", flaws, befores) for number in range(random.randint(1, 40))]
    links, backwards = random.choice([1, 2, 3]), random.choice([0, 0.1, 0.3])
    for position, node in enumerate(nodes):
        for _ in range(random.randint(0, links)):
            targets = nodes if random.random() < backwards else nodes[max(0, position - 8) : position]
            node.links += random.sample(targets, min(1, len(targets)))
        if position and random.random() < 0.2:
            node.parents = random.sample(nodes[:position], min(position, random.randint(1, 2)))
    for node in nodes:
        # What waits for a record that Storage fails on is never sent, so Storage could not refuse it.
        if storage_objects(node) and any(each.flaw == "crash" for each in reachable(node) - {node}):
            node.flaw, node.before = "crash" if node.flaw == "crash" else None, None
        # Ids and versions that only the load will give cannot be on the platform beforehand.
        if node.before == "same" and (node.flaw or node.parents or any(each.anonymous for each in node.links)):
            node.before = "older"
    random.shuffle(nodes)
    return nodes


def _node(random, name, flaws, befores):
    anonymous = random.random() < 0.25
    flaw = random.choice(flaws) if flaws and random.random() < 0.12 else None
    if anonymous and flaw in ("conflict", "policy", "crash"):
        flaw = None
    before = random.choice(befores) if not anonymous and random.random() < 0.35 else None
    copies = 2 if not anonymous and (flaw == "conflict" or random.random() < 0.1) else 1
    return Node(name, anonymous, random.choice(TAGS), flaw, before, copies, outside=random.random() < 0.2)


def as_written(node, refer=lambda target: target.id if target.anonymous else f"{target.id}:"):
    flaw = node.flaw
    viewers = {"group": THEIRS, "domain": "data.ours@elsewhere.example.com"}.get(flaw, OURS)
    links = [refer(target) for target in node.links]
    links += [f"{OUTSIDE}:"] * node.outside + [f"{PREFIX}nowhere:"] * (flaw == "missing reference")
    record = {
        "id": node.id,
        "kind": "example:wks:master-data--Well:1.0.0",
        "acl": {"viewers": [viewers], "owners": [OURS]},
        "legal": {
            "legaltags": ["expired" if flaw == "legal tag" else node.tag],
            "otherRelevantDataCountries": ["XX" if flaw == "country" else "NO"],
        },
        "data": {"Name": node.name, "Links": links} | ({"SpudDate": "never"} if flaw == "schema" else {}),
    }
    return record | ({"ancestry": {"parents": [refer(parent) for parent in node.parents]}} if node.parents else {})


def manifest(nodes):
    again = [
        as_written(node) | ({"tags": {"copy": "2"}} if node.flaw == "conflict" else {})
        for node in nodes
        if node.copies == 2
    ]
    return {"kind": "osdu:wks:Manifest:1.0.0", "MasterData": [*map(as_written, nodes), *again]}


def as_stored_before(node):
    if node.before in ("same", "deleted"):
        return as_written(node)
    owners, viewers = {"not ours": (THEIRS, OURS), "hidden": (THEIRS, THEIRS)}.get(node.before, (OURS, OURS))
    return {
        "id": node.id,
        "kind": "example:wks:master-data--Well:1.0.0",
        "acl": {"viewers": [viewers], "owners": [owners]},
        "legal": {"legaltags": ["tag-a"], "otherRelevantDataCountries": ["NO"]},
        "data": {"Name": node.name, "Older": True},
    }


def storage_objects(node):
    return node.flaw in (*FOUND_BY_STORAGE, "crash") or node.before == "not ours"


def reachable(node):
    found, queue = set(), list(node.needs)
    for each in queue:
        if each not in found:
            found.add(each)
            queue += each.needs
    return found


def outcomes(nodes):
    """The outcome of each node's first copy."""

    def grow(group, joins):
        while more := {node for node in nodes if node not in group and joins(node)}:
            group |= more

    def needs_lost(node):
        return any(target in rejected and not target.held for target in node.needs)

    rejected = {
        node
        for node in nodes
        if node.flaw in FOUND_BEFORE_WRITING or any(node in reachable(parent) for parent in node.parents)
    }
    grow(rejected, needs_lost)
    unchanged = {node for node in nodes if node.before == "same"} - rejected
    rejected |= {node for node in nodes if node.flaw in FOUND_BY_STORAGE or node.before in ("not ours", "hidden")}
    grow(rejected, lambda node: node not in unchanged and needs_lost(node))
    settled = rejected | unchanged
    pending = {node for node in nodes if node.flaw == "crash"} - settled

    def waits(node):
        return any(each in pending and (not each.held or each in node.parents) for each in node.needs)

    grow(pending, lambda node: node not in settled and waits(node))
    decided = {"rejected": rejected, "unchanged": unchanged, "pending": pending}
    return {
        node: next((name for name in decided if node in decided[name]), "updated" if node.held else "created")
        for node in nodes
    }


def counts(outcome_of):
    copies = ["rejected" if node.flaw == "conflict" else "duplicate" for node in outcome_of if node.copies == 2]
    return dict(Counter([*outcome_of.values(), *copies]))


def as_stored_after(node, stored):
    """`stored` holds the platform's records by name, for the ids and versions that only it knows."""
    record = as_written(node, refer=lambda target: f"{stored[target.name]['id']}:")
    parents = [stored[parent.name] for parent in node.parents]
    if parents:
        record["ancestry"] = {"parents": [f"{parent['id']}:{parent['version']}" for parent in parents]}
    tags = [node.tag, *(tag for parent in parents for tag in parent["legal"]["legaltags"])]
    record["legal"] |= {"legaltags": list(dict.fromkeys(tags)), "status": "compliant"}
    return record | ({"id": stored[node.name]["id"]} if node.anonymous else {})
