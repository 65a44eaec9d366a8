"""Our validator against plain jsonschema on the whole schema, and each compiled check against the authority."""

import copy
import json
import random
import re

import jsonschema
import pytest

from osdu_ingest.schemas.folder import SchemaFolder
from osdu_ingest.schemas.formats import EXAMPLES, FORMATS
from osdu_ingest.schemas.patterns import Patterns
from osdu_ingest.schemas.rules import Placed, Reducer
from osdu_ingest.schemas.validator import Validator
from osdu_ingest.schemas.value_check import SharedChecks

KINDS_PER_SEED = 40
MUTANTS_PER_KIND = 12
ODD_VALUES = [
    None,
    True,
    0,
    1.0,
    1.5,
    -1,
    2**70,
    "",
    "text",
    "2024-02-30T00:00:00Z",
    "2024-01-01T00:00:00+0100",
    [],
    {},
    [{}],
    [1],
]
PLAIN_VALUES = {"string": "text", "integer": 3, "number": 1.5, "boolean": True, "null": None}


def ecma_pattern(validator, pattern, value, schema):
    if isinstance(value, str) and not re.search(pattern.replace("$", r"\Z"), value, re.ASCII):
        yield jsonschema.ValidationError(pattern)


def plain_validator(schema):
    formats = jsonschema.FormatChecker(formats=())
    for name, is_valid in FORMATS.items():
        formats.checks(name)(lambda value, is_valid=is_valid: not isinstance(value, str) or is_valid(value))
    flat = json.loads(re.sub(r'"\$(id|schema)"', r'"x-\1"', json.dumps(schema)))
    return jsonschema.validators.extend(jsonschema.Draft7Validator, {"pattern": ecma_pattern})(
        flat, format_checker=formats
    )


def generate(schema, definitions, chance):
    """A value that mostly fits."""
    if isinstance(schema, bool):
        return {}
    if "$ref" in schema:
        return generate(definitions[schema["$ref"].rpartition("/")[2]], definitions, chance)
    if "oneOf" in schema:
        return generate(chance.choice(schema["oneOf"]), definitions, chance)
    if "const" in schema or "enum" in schema:
        return chance.choice(schema.get("enum") or [schema["const"]])
    if schema.get("type") == "array":
        return [generate(schema.get("items", {}), definitions, chance) for _ in range(schema.get("minItems", 1))]
    if schema.get("type", "object") == "object":
        value = {}
        for part in schema.get("allOf", ()):
            member = generate(part, definitions, chance)
            if not isinstance(member, dict):
                return member
            value |= member
        wanted = {*schema.get("required", ()), "data"}
        members = schema.get("properties", {}).items()
        return value | {
            key: generate(rule, definitions, chance) for key, rule in members if key in wanted or chance.random() < 0.2
        }
    if "pattern" in schema:
        entity = re.search(r"([a-z-]+)\\-\\-(\w+(?:\\\.\w+)*)?", schema["pattern"])
        typed = f"p:{entity[1]}--{entity[2] or 'Any'}:k".replace("\\", "") if entity else "p:t:k"
        guesses = [
            schema.get("example"),
            typed,
            f"{typed}:",
            f"{typed}:1",
            "a:b:c:1.0.0",
            "data.a@b.com",
            "NO",
            "12",
            "compliant",
        ]
        return next((guess for guess in guesses if isinstance(guess, str) and re.search(schema["pattern"], guess)), "x")
    return EXAMPLES.get(schema.get("format")) or PLAIN_VALUES[schema["type"]]


def mutate(record, chance):
    mutant = copy.deepcopy(record)
    places, containers = [], [mutant]
    for container in containers:
        for key in container if isinstance(container, dict) else range(len(container)):
            places.append((container, key))
            if isinstance(container[key], dict | list):
                containers.append(container[key])
    container, key = chance.choice(places)
    match chance.randrange(5):
        case 0:
            del container[key]
        case 1 if isinstance(container, dict):
            container["Unlisted"] = 1
        case 2 if isinstance(container[key], str):
            container[key] = chance.choice([container[key] + "\n", container[key][:-1], "ø" + container[key]])
        case _:
            container[key] = chance.choice(ODD_VALUES)
    return mutant


@pytest.mark.parametrize("seed", range(5))
def test_on_generated_and_mutated_records_of_official_kinds(osdu_data, seed):
    folder, chance, shared = SchemaFolder(osdu_data / "osdu-schemas"), random.Random(seed), SharedChecks()
    kinds = [kind for kind in folder.kinds() if "--" in kind and "--Generic" not in kind]
    verdicts = []
    for kind in chance.sample(kinds, KINDS_PER_SEED):
        schema = folder.fetch(kind)
        ours, plain = Validator(schema, shared), plain_validator(schema)
        record = generate(schema, schema["definitions"], chance)
        for candidate in [record, *(mutate(record, chance) for _ in range(MUTANTS_PER_KIND))]:
            verdicts.append(plain.is_valid(candidate))
            assert (not ours.findings(candidate)) == verdicts[-1], (kind, candidate)
    assert 0.2 < sum(verdicts) / len(verdicts) < 0.8

    for check in shared.values():
        sample = generate(check.schema, check.schema["definitions"], chance)
        mutants = [mutate({"v": sample}, chance).get("v") for _ in range(4)]
        for value in [sample, *mutants, *ODD_VALUES]:
            assert accepts(check, value) == (not check.explain(value, ())), (check.schema, value)


def test_each_official_pattern_gives_the_verdicts_of_pythons_engine(osdu_data):
    written = set()
    for path in (osdu_data / "osdu-schemas").rglob("*.json"):
        written.update(map(json.loads, re.findall(r'"pattern": ("(?:[^"\\]|\\.)*")', path.read_text())))
    assert len(written) > 1000
    ours = Patterns()
    others = ["", "YES", "A12", "F1.2", "ab" * 16, "surrogate-key:ø", "eml:///dataspace('a''b')", "https://a/b?c#d"]
    for pattern in written:
        plain = re.compile(pattern.replace("$", r"\Z"), re.ASCII)
        for text in [generate({"type": "string", "pattern": pattern}, {}, None), *others]:
            for variant in text, f"{text}\n", f"{text}:", f"ø{text}", f"{text}\u0663", text[:-1], text.upper():
                assert bool(ours[pattern](variant)) == bool(plain.search(variant)), (pattern, variant)


def test_pattern_properties_are_compiled():
    schema = {"patternProperties": {"^a$": {}}, "additionalProperties": False}
    check = SharedChecks().of(Reducer(schema).rules([Placed(schema)]))
    assert [accepts(check, {key: 1}) for key in ("a", "a\n")] == [True, False]


def accepts(check, value):
    try:
        check.accept(value)
    except ValueError:
        return False
    return True
