import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.service.harness import until

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance,ignored_auth"
)


@pytest.mark.slow
def test_schemathesis_finds_no_error_and_the_description_is_true(reviewer, tmp_path):
    """Generated requests go to the test's own server, which knows one video by number."""
    number = reviewer.ask("GET", "/v1/review/videos?view=all").json["videos"][0]["number"]
    (tmp_path / "schemathesis.toml").write_text(
        '[[operations]]\ninclude-path-regex = "/videos/"\n'
        f'parameters = {{ "path.number" = {number} }}\n'
    )
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"{reviewer.url}/openapi.json",
    ]
    command += ["--header", f"Authorization: {reviewer.headers['Authorization']}", "--seed", "1"]
    command += ["--checks", CHECKS, "--phases", "coverage,fuzzing", "--max-examples", "15"]
    command += ["--generation-database", "none", "--suppress-health-check", "all", "--no-color"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=500)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]
    assert "Tested: 26" in done.stdout, done.stdout
    until(lambda: not reviewer.ask("GET", "/v1/review").json["retraining"])
    assert not reviewer.leftovers()
