from concurrent.futures import ThreadPoolExecutor

from tests.support.requests import THREE_POINTS, answer, problem, train


def score(http, ref):
    return http.post(f"/v1/models/shared/versions/{ref}/score", json={"points": [[0, 0]]})


def test_two_replicas_share_numbers_writes_and_idempotency_keys(launch, new_store):
    store = new_store()
    replicas = [service.http for service in (launch("serve", **store), launch("serve", **store))]
    with ThreadPoolExecutor(6) as threads:
        versions = threads.map(lambda turn: train(replicas[turn % 2], "shared")["version"], range(30))
        assert sorted(versions) == list(range(1, 31))

        def race(turn):
            return replicas[turn % 2].post(
                "/v1/models/keyed/versions", json=THREE_POINTS, headers={"Idempotency-Key": "k"}
            )

        assert {response.status_code for response in threads.map(race, range(6))} in ({201}, {201, 409})
        assert answer(replicas[0].get("/v1/models/keyed"))["n_versions"] == 1

    for turn in range(1, 9):
        writer, reader = replicas[turn % 2], replicas[1 - turn % 2]
        answer(writer.put("/v1/models/shared/aliases/live", json={"version": turn}))
        assert answer(score(reader, "live"))["version"] == turn
        newest = train(writer, "shared")["version"]
        assert answer(score(reader, "latest"))["version"] == newest
        assert writer.delete(f"/v1/models/shared/versions/{newest}").status_code == 204
        assert answer(score(reader, "latest"))["version"] == 30
        problem(score(reader, newest), 404, "not_found")
