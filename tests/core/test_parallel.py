import pytest

from icaneuro.core.parallel import STREAM_AHEAD, spread, start, stream, using_cores


@pytest.mark.parametrize("cores", [1, 2, 5])
def test_a_stream_keeps_its_order_and_reads_only_a_little_ahead(cores):
    items = iter(range(100))
    with using_cores(cores):
        answers = stream(lambda number: -number, items)
        assert [next(answers) for _ in range(10)] == [-number for number in range(10)]
    assert next(items) <= 10 + STREAM_AHEAD


@pytest.mark.parametrize("cores", [1, 2])
def test_started_work_may_spread_again_and_its_error_reaches_the_caller(cores):
    with using_cores(cores):
        begun = [start(lambda: spread(abs, [-1, -2])) for _ in range(4)]
        failing = start(lambda: 1 / 0)
        assert [answer() for answer in begun] == [[1, 2]] * 4
        with pytest.raises(ZeroDivisionError):
            failing()
