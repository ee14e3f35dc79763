"""JSON and YAML in the shapes that bots' training files have."""

import json

import pytest
import yaml

FAQ = [("Do you deliver?", "Within five miles."), ("Is there a lift?", "At the back.")]
ROWS = [{"question": question, "answer": answer} for question, answer in FAQ]


def messages(pair, roles=("user", "assistant"), keys=("role", "content")):
    return [dict(zip(keys, both, strict=True)) for both in zip(roles, pair, strict=True)]


def sharegpt(*roles):
    return [{"id": 1, "conversations": messages(pair, roles, ("from", "value"))} for pair in FAQ]


SHAPES = {
    "one key": {"version": 2, "faq": ROWS},
    "two keys deep": {"data": {"items": ROWS}, "authors": [{"name": "Ada"}]},
    "by topic": {"post": ROWS[:1], "shop": ROWS[1:]},
    "sections": [{"topic": "Shop", "faqs": [row]} for row in ROWS],
    "by id": {"a1": ROWS[0], "a2": ROWS[1]},
    "mapping": dict(FAQ),
    "columns": {"question": [q for q, _ in FAQ], "answer": [a for _, a in FAQ]},
    "pandas": {"question": {"0": FAQ[0][0], "1": FAQ[1][0]}, "answer": {"0": FAQ[0][1], "1": FAQ[1][1]}},
    "parallel lists": [
        {"story": "A shop.", "questions": [q for q, _ in FAQ], "answers": [a for _, a in FAQ]}
    ],
    "rows": [["question", "answer"], *map(list, FAQ)],
    "other names": [{"q": FAQ[0][0], "a": FAQ[0][1]}, {"Prompt": FAQ[1][0], "Completion": FAQ[1][1]}],
    "chatterbot export": {"export": [[None, "Hello."], *map(list, FAQ)]},
    "chatterbot corpus": {"categories": ["shop", "help"], "conversations": list(map(list, FAQ))},
    "bare lists": list(map(list, FAQ)),
    "intents": {
        "intents": [
            {"tag": "t", "patterns": [q], "responses": [a, "Other."], "context": ["x"]} for q, a in FAQ
        ]
    },
    "intents by name": {f"t{n}": {"examples": [q], "response": a} for n, (q, a) in enumerate(FAQ)},
    "intents with text": {
        "intents": [{"intent": "t", "text": [q], "responses": [a], "context": {"in": ""}} for q, a in FAQ]
    },
    "prompt and completion": [
        {"prompt": messages(pair)[:1], "completion": messages(pair)[1:]} for pair in FAQ
    ],
    "preferences": [
        {"prompt": pair[0], "chosen": messages(pair), "rejected": messages((pair[0], "No."))} for pair in FAQ
    ],
    "plain preferences": [{"prompt": q, "chosen": a, "rejected": "No."} for q, a in FAQ],
    "lists of messages": [messages(pair) for pair in FAQ],
    "one conversation": [{"role": "system", "content": "Be brief."}, *messages(FAQ[0]), *messages(FAQ[1])],
    "gemini": [
        {"contents": messages([[{"text": text}] for text in pair], ("user", "model"), ("role", "parts"))}
        for pair in FAQ
    ],
    "histories": [{"context": ["Hello.", q], "response": a} for q, a in FAQ],
    "answers with places": {
        "data": [{"qas": [{"question": q, "answers": [{"text": a, "answer_start": 3}]} for q, a in FAQ]}]
    },
    "marked text": [{"text": f"### Human: {q}### Assistant: {a}"} for q, a in FAQ],
    "exchanges": [{"conversation": [{"human": q, "assistant": a}]} for q, a in FAQ],
    "chatgpt": sharegpt("user", "chatgpt"),
    "bing": sharegpt("Human", "bing"),
    "a character": sharegpt("human", "Nell"),
    "two people": sharegpt("Osric", "Nell"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_json_in_any_shape(imported, shape):
    value = SHAPES[shape]
    assert imported("a.json", json.dumps(value)).given == FAQ
    if isinstance(value, list) and len(value) > 1:
        assert imported("a.json", "\n".join(map(json.dumps, value))).given == FAQ


@pytest.mark.parametrize("shape", ["one key", "mapping", "bare lists", "intents", "chatgpt"])
def test_the_same_as_yaml(imported, shape):
    assert imported("a.yml", yaml.dump(json.loads(json.dumps(SHAPES[shape])), sort_keys=False)).given == FAQ


def test_a_list_that_opens_on_the_first_line(imported):
    assert imported("a.json", '{"faq": [\n' + ",\n".join(map(json.dumps, ROWS)) + "\n]}").given == FAQ


def test_every_pattern_gets_the_first_response(imported):
    intents = [
        {"tag": "hi", "patterns": ["Hi", "Hey"], "responses": ["Hello", "Yo"]},
        {"tag": "lost", "patterns": [], "responses": ["Eh?"]},
    ]
    result = imported("intents.json", json.dumps({"intents": intents}))
    assert result.given == [("Hi", "Hello"), ("Hey", "Hello")]
    assert "Others left out: 1" in result.said
    assert "the intent 'lost' has no examples" in result.said


def test_nested_scenes_stay_apart(imported):
    scenes = [{"lines": [{"speaker": who, "text": f"{who} {number}"} for who in "ABA"]} for number in (1, 2)]
    result = imported("play.json", json.dumps({"episodes": [{"episode": "Pilot", "scenes": scenes}]}))
    assert result.scenes == [["A 1", "B 1", "A 1"], ["A 2", "B 2", "A 2"]]
    assert set(result.column("script")) == {"Pilot"}


def test_a_reply_of_weight_0_is_context_and_no_answer(imported):
    talk = messages(
        ("Capital of Peru?", "Paris."),
    ) + messages(("Try again.", "Lima."))
    talk[1]["weight"], talk[3]["weight"] = 0, 1
    result = imported("a.jsonl", json.dumps({"messages": talk}))
    assert result.given == [("Try again.", "Lima.")]
    assert result.column("part") == ["opening", "context", "context", "answer"]


RASA = {
    "data/nlu.yml": """version: "3.1"
nlu:
- intent: hours
  examples: |
    - open on [Sunday](day)?
    - hours in [Leeds]{"entity": "city"}
- intent: faq/dogs
  examples:
  - text: |
      dogs allowed?
- intent: order
  examples: |
    - where is my order
- intent: affirm
  examples: |
    - yes
- synonym: Sunday
  examples: |
    - sun
""",
    "data/rules.yml": """rules:
- rule: hours
  steps:
  - intent: hours
  - action: utter_times
  - action: utter_holidays
- rule: order
  steps:
  - intent: order
  - action: action_look_up
stories:
- story: one
  steps: [{intent: affirm}, {action: utter_times}]
- story: other
  steps: [{intent: affirm}, {action: utter_holidays}]
""",
    "domain.yml": """intents: [hours, order]
responses:
  utter_times:
  - text: Nine to five, {name}.
  - text: Nine to five.
  utter_holidays:
  - text: Not on holidays.
  utter_faq/dogs:
  - text: yes
""",
    "config.yml": "language: en\npipeline:\n- name: WhitespaceTokenizer\n",
    "endpoints.yml": "# action_endpoint:\n",
    "credentials.yml": "rest:\nrasa:\n  url: http://localhost\n",
}


@pytest.mark.parametrize("given", [["."], ["data/nlu.yml"], ["domain.yml", "data/nlu.yml"]])
def test_a_rasa_project_joins_examples_to_responses(run, save, pairs_of, tmp_path, given):
    for name, content in RASA.items():
        save(f"bot/{name}", content)
    paths = [tmp_path / "bot" / name for name in given]
    hours = "Nine to five.\nNot on holidays."
    assert pairs_of(*paths) == [
        ("open on Sunday?", hours),
        ("hours in Leeds", hours),
        ("dogs allowed?", "yes"),
    ]
    said = run("import", *paths, "--no-pairs").err
    assert "line 11 was skipped: the intent 'order' has no response" in said
    assert "'affirm' has no response" in said


def test_rasas_response_for_every_channel_comes_before_that_for_one(imported):
    content = (
        "nlu:\n- intent: faq/oars\n  examples: |\n    - Any oars?\n"
        "responses:\n  utter_faq/oars:\n  - text: See pins.\n    channel: slack\n  - text: In the shed.\n"
    )
    assert imported("nlu.yml", content).given == [("Any oars?", "In the shed.")]
