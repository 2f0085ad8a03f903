import pytest

from drivelab.emulator.pacing import MAX_CREDIT_S, Pacer

SERVICE_S = 0.001


def serve_in_turn(pacer, now, requests, late_s=0.0, transit_s=0.0):
    for _ in range(requests):
        due = pacer.arrive(now) + SERVICE_S
        now = max(now, due + late_s)
        pacer.reply(due, now)
        now += transit_s
    return now


def test_lateness_does_not_add_up():
    assert serve_in_turn(Pacer(), 0, 1000, 0.003, 0.0005) == pytest.approx(1, abs=0.004)


def test_a_pause_earns_no_credit():
    pacer = Pacer()
    resumed = serve_in_turn(pacer, 0, 1000, late_s=0.02) + 0.04
    assert pacer.arrive(resumed) == resumed


@pytest.mark.parametrize(("requests", "credit_s"), [(10, 0), (1000, 0.01)])
def test_only_a_long_stream_is_forgiven_a_hiccup(requests, credit_s):
    pacer = Pacer()
    resumed = serve_in_turn(pacer, 0, requests) + 0.01
    assert resumed - pacer.arrive(resumed) == pytest.approx(credit_s)


def test_credit_is_limited():
    pacer = Pacer()
    now = serve_in_turn(pacer, 0, 1, late_s=2)
    assert now - pacer.arrive(now) == pytest.approx(MAX_CREDIT_S)


def test_an_earlier_depth_does_not_linger():
    pacer = Pacer()
    for due in [pacer.arrive(0) for _ in range(4)]:
        pacer.reply(due, 0)
    settled = serve_in_turn(pacer, 0, 100)
    assert serve_in_turn(pacer, settled, 100) - settled == pytest.approx(100 * SERVICE_S)
