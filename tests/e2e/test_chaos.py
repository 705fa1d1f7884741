"""A long sweep on a real Slurm, while the daemon, the controller and a node fail."""

import os
import signal

from harness import RESULT, recipe, until


def test_two_hundred_points_survive_fifty_kills(site, make_lab):
    lab = make_lab("MessageTimeout=2")
    site.use_slurm(lab, exclusive=False)
    site.cluster["settle-time"] = "20s"
    site.start({"a": recipe(range(1, 201))}, {"run": f"sleep 0.5; TOTAL=$((50 + CONC))\n{RESULT}"})
    site.submit(canary="none")

    def cluster_error():
        return site.get("/v1/pools")["items"][0]["cluster_error"]

    for kill in range(1, 51):
        # Before the 200 are done, a kill falls into polling, collecting or submitting.
        site.await_count(1, "succeeded", kill * 3)
        site.kill()
        site.start()
        if kill == 10:
            lab.control("ctld-stop")
            until(cluster_error)
            lab.control("ctld-start")
        if kill == 20:
            os.kill(lab.controller(), signal.SIGSTOP)
            until(cluster_error)
            os.kill(lab.controller(), signal.SIGCONT)
        if kill == 30:
            lab.run("scontrol", "update", "nodename=h200-1", "state=down", "reason=test")
            lab.run("scontrol", "update", "nodename=h200-1", "state=resume")
    points = site.finish(1, seconds=300)
    assert [(row["conc"], row["tput_per_gpu"]) for row in site.results(1)] == [(n, 50 + n) for n in range(1, 201)]
    assert all([a["state"] for a in p["attempts"]].count("succeeded") == 1 for p in points)
    assert {a["node"] for p in points for a in p["attempts"] if a["state"] != "succeeded"} <= {"h200-1"}
    until(lambda: not lab.jobs("pending,running"))
    site.await_quiet()
