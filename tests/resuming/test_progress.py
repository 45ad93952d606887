from types import SimpleNamespace

from tracewalk.cli.resume_progress import follow_job


def test_a_dry_run_gives_no_verdict_until_it_has_checked_every_run(capsys):
    job = {"id": "j", "filter": {"since": "2027-01-01T00:00:00Z"}, "dry_run": True, "total": 3}
    job |= {"outcomes": {}, "refusals": [], "refused": 0, "stopped": 0}
    client = SimpleNamespace(get=lambda *_: job | {"waiting": 0, "accepted": 3})
    follow_job(client, job | {"waiting": 2, "accepted": 1}, wait=True, as_json=False)
    printed = capsys.readouterr()
    assert printed.err.splitlines()[1:] == ["1 of 3 checked"]
    assert printed.out == "3 of 3 can be resumed\n"


def test_one_run_is_not_called_runs(capsys):
    job = {"id": "j", "filter": {"since": "2027-01-01T00:00:00Z"}, "dry_run": True, "total": 1}
    job |= {"outcomes": {}, "refusals": [], "refused": 0, "stopped": 0, "waiting": 0, "accepted": 1}
    follow_job(None, job, wait=True, as_json=False)
    assert "has 1 run that ended" in capsys.readouterr().err
