import pytest

from tests.support.requests import answer, train


@pytest.mark.parametrize(
    ("path", "warning"),
    [
        ("/v1/jobs?limit=1&status=failed", None),
        ("/?utm_source=mail", None),
        ("/v1/jobs?limt=1", "The query parameter 'limt' is not known, and was ignored. Did you mean 'limit'?"),
        ("/v1/jobs?STATUS", "The query parameter 'STATUS' is not known, and was ignored. Did you mean 'status'?"),
        ("/health/live?%0D%0A%C3%A9=1", "The query parameter '%0D%0A%C3%A9' is not known, and was ignored. This route takes none."),  # noqa: E501
    ],
)  # fmt: skip
def test_an_unknown_query_parameter_gets_a_warning_and_no_refusal(http, path, warning):
    response = http.get(path)
    assert (response.status_code, response.headers.get("Softmargin-Warning")) == (200, warning)


def test_a_body_field_in_the_query_of_a_scoring_route_gets_the_warning(http, name):
    train(http, name)
    response = http.post(f"/v1/models/{name}/versions/1/predict?tie_policy=abstain", json={"points": [[2, 2]]})
    assert answer(response)["tie_policy"] == "positive"
    assert "'tie_policy'" in response.headers["Softmargin-Warning"]
