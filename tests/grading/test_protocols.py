import pytest

from pipelines.grading.config import MAX_CRITERIA
from tests.support.grading import column, one, set_up
from tests.support.protocols import Protocols
from tests.support.provider import Reply

KEY = "test-key-1234567"
MODELS = {
    "openai/gpt-6-luna": "Authorization",
    "azure/gpt-6-luna": "api-key",
    "anthropic/claude-haiku-4-5": "x-api-key",
    "anthropic/claude-opus-4-7": "x-api-key",
    "anthropic/claude-of-next-year": "x-api-key",
    "gemini/gemini-2.5-flash": "x-goog-api-key",
    "bedrock/converse/us.anthropic.claude-haiku-4-5-20251001-v1:0": "Authorization",
}
BEDROCK = [*MODELS][-1]


@pytest.fixture
def provider(monkeypatch):
    for name in ("OPENAI", "AZURE", "ANTHROPIC", "GEMINI"):
        monkeypatch.setenv(f"{name}_API_KEY", KEY)
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("AWS_REGION_NAME", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    with Protocols() as server:
        yield server


def judge_on(provider, model, **fields):
    address = provider.origin if model.startswith(("anthropic", "azure", "bedrock")) else provider.url
    return provider.judge(model=model, api_base=address, **fields)


@pytest.mark.parametrize("model", MODELS)
def test_the_largest_judge_is_accepted_and_thinking_is_no_verdict(lake, provider, model):
    criteria = [
        {"name": f"größe {n}", "description": "Fits.", "max_points": 1 + n % 7}
        for n in range(MAX_CRITERIA // 2)
    ]
    rubrics = [{"name": name, "criteria": criteria} for name in ("tone of voice", "facts")]
    set_up(lake, judge_on(provider, model, rubrics=rubrics), runs=1)
    result = lake.grade()
    assert (result.problems, result.completed, provider.calls) == ([], 1, 1)
    assert min(column(lake, "select score from verdicts")) > 0  # The thinking holds a draft of zeros.
    assert KEY in provider.headers[0][MODELS[model]]
    grading = one(lake, "from gradings")
    assert (grading["input_tokens"], grading["output_tokens"]) == (1000, 100)
    assert grading["cost_usd"] is None if "next-year" in model else grading["cost_usd"] > 0


def test_claude_is_asked_to_cache_the_stable_text_and_given_a_bounded_reply(lake, provider):
    set_up(lake, judge_on(provider, "anthropic/claude-haiku-4-5"), runs=2)
    lake.grade()
    first, second = provider.bodies
    assert first["system"] == second["system"]
    assert first["system"][-1]["cache_control"] == {"type": "ephemeral"}
    assert first["max_tokens"] < 10_000


def test_openai_is_asked_to_cache_the_stable_text_and_not_the_run(lake, provider, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    judges = [
        provider.judge(name, model=f"openai/{name}", api_base=None) for name in ("gpt-6-luna", "gpt-4o")
    ]
    set_up(lake, *judges, runs=1)
    assert lake.grade().completed == 2
    older, newer = sorted(provider.requests, key=lambda request: request["model"])
    assert newer["messages"][0]["content"][0]["prompt_cache_breakpoint"] == {"mode": "explicit"}
    assert newer["prompt_cache_options"] == {"mode": "explicit"}
    assert "prompt_cache" not in str(older)


@pytest.mark.parametrize(
    "params", [{"reasoning_effort": "max"}, {"thinking": {"type": "enabled", "budget_tokens": 10_000}}]
)
def test_the_limit_on_a_reply_leaves_room_for_the_thinking_that_was_asked_for(lake, provider, params):
    set_up(lake, judge_on(provider, "anthropic/claude-haiku-4-5", params=params), runs=1)
    assert lake.grade().completed == 1
    assert provider.bodies[0]["thinking"]["budget_tokens"] >= 10_000


def test_expired_aws_credentials_are_named(lake, provider):
    provider.script = lambda _: Reply(
        status=403, error="The security token included in the request is expired"
    )
    set_up(lake, judge_on(provider, BEDROCK), runs=1)
    assert "Check the AWS credentials" in lake.grade().problems[0]


@pytest.mark.parametrize(
    ("model", "reason", "cause"),
    [
        ("anthropic/claude-haiku-4-5", "max_tokens", "cut off"),
        ("anthropic/claude-haiku-4-5", "refusal", "refused"),
        ("gemini/gemini-2.5-flash", "MAX_TOKENS", "cut off"),
        ("gemini/gemini-2.5-flash", "SAFETY", "refused"),
    ],
)
def test_a_providers_own_reason_for_stopping_is_the_cause(lake, provider, model, reason, cause):
    provider.script = lambda _: Reply('{"rubrics": {', finish_reason=reason)
    set_up(lake, judge_on(provider, model), runs=1)
    assert lake.grade().failed == 1
    assert cause in one(lake, "from gradings")["error"]


@pytest.mark.parametrize(
    ("model", "busy", "wrong_key"),
    [
        ("anthropic/claude-haiku-4-5", 529, Reply(status=401, error="invalid x-api-key")),
        ("gemini/gemini-2.5-flash", 429, Reply(status=400, error="API key not valid. Pass a valid API key.")),
        ("azure/gpt-6-luna", 429, Reply(status=401, error="Access denied due to invalid subscription key.")),
    ],
    ids=["anthropic", "gemini", "azure"],
)
def test_a_busy_provider_is_retried_and_a_wrong_key_is_named(lake, provider, model, busy, wrong_key):
    provider.script = lambda _: Reply(status=busy) if provider.calls == 1 else wrong_key
    set_up(lake, judge_on(provider, model), runs=1)
    result = lake.grade()
    assert (result.held_back, provider.calls) == (1, 2)
    assert f"Check {model.partition('/')[0].upper()}_API_KEY" in result.problems[0]
