import kubernetes_validate
import yaml

from softmargin.settings import Settings
from tests.support.requests import ROOT

RESOURCES = list(yaml.safe_load_all((ROOT / "deploy" / "kubernetes.yaml").read_text()))


def test_the_manifest_fits_the_schema():
    assert [resource["kind"] for resource in RESOURCES] == ["Deployment", "Deployment", "Service"]
    for resource in RESOURCES:
        kubernetes_validate.validate(resource, kubernetes_validate.latest_version(), strict=True)


def test_its_probes_need_no_key_and_ask_the_port_that_is_served(start_service, monkeypatch):
    monkeypatch.setenv("SOFTMARGIN_PORT", "tcp://127.0.0.1:80")  # As its Service makes Kubernetes set it.
    (container,) = RESOURCES[0]["spec"]["template"]["spec"]["containers"]
    assert container["ports"][0]["containerPort"] == Settings().port
    http = start_service(api_keys="write:secret")
    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        assert http.get(container[probe]["httpGet"]["path"]).status_code == 200
