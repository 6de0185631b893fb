import time

import pytest

from inkprism.core.errors import CancelledError, DeviceError, InputError
from inkprism.core.progress import Progress
from inkprism.drivers.connect import make_filter
from inkprism.drivers.devices import Identity

both_cables = pytest.mark.parametrize("cable_kind", ["terminal", "memory"])
in_memory = pytest.mark.parametrize("cable_kind", ["memory"])
IMPATIENT = ";timeout_ms=10"
PASSING_FAULTS = ["silence", "mute", "late", "noise", "wrong_digit", "misheard", "refuse"]


class Stopwatch:
    now_s = 0.0

    def monotonic(self):
        return self.now_s

    def sleep(self, seconds):
        self.now_s += seconds


@both_cables
def test_varispec_byte_for_byte(varispec, opened):
    device = opened(varispec.spec)
    assert varispec.received == b"\x1b!!\x1bB 0\rR 1\rG 0\r@@@@@@V ?\rV ?\r"
    assert (device.identity, device.range_nm) == (Identity("CRi VariSpec", "50782"), (400, 720))
    varispec.received.clear()
    assert device.tune(432.1).wavelength_nm == 432.1
    assert device.tune(440).wavelength_nm == 440
    assert varispec.received == b"W 432.10\r!!@W ?\r" + b"W ?\rW 440.00\r!!@W ?\r"


@both_cables
def test_kurios_byte_for_byte(kurios, opened):
    device = opened(kurios.spec + ";bandwidth=narrow")
    assert kurios.received == b"\r*IDN?\r*IDN?\rST?\rSP?\rSP?\rOH?\rOH?\rOM=1\rOM?\rBW=8\rBW?\r"
    assert (device.identity, device.range_nm) == (Identity("Thorlabs KURIOS-VB1", "0000123"), (420, 730))
    assert device.settings == {"bandwidth": "narrow"}
    kurios.received.clear()
    assert [device.tune(nm).wavelength_nm for nm in (600.0, 432.125)] == [600, 432.125]
    assert kurios.received == b"WL=600\rST?\rOM?\rBW?\rWL?\r" + b"WL?\rWL=432.125\rST?\rOM?\rBW?\rWL?\r"


@both_cables
def test_varispec_is_found_at_9600_baud(varispec, opened):
    varispec.baud = 9600
    assert opened(varispec.spec).tune(500).wavelength_nm == 500


@in_memory
@pytest.mark.parametrize("reply_format", [1, 2])
def test_varispec_left_in_a_mess_by_another_program(varispec, opened, reply_format):
    varispec.format, varispec.error = reply_format, 12
    varispec.feed(b"W 6", varispec.baud)
    assert opened(varispec.spec).tune(500).wavelength_nm == varispec.wavelength_nm == 500


@in_memory
def test_varispec_is_initialised_only_when_it_asks(varispec):
    varispec.power_up()
    reports = []
    device = make_filter(varispec.spec, Stopwatch())
    for _ in range(2):
        device.open(Progress(lambda *report: reports.append(report)))
        device.close()
    assert (varispec.received.count(b"I 1\r"), varispec.received.count(b"E 3\r")) == (1, 1)
    assert "The VariSpec is initialising" in [activity for _, activity in reports]
    fractions = [fraction for fraction, _ in reports[:-2]]
    assert fractions == sorted(fractions)


@in_memory
@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"asleep": True}, "No VariSpec answered.*asleep"),
        ({"initialised": False, "can_initialise": False}, "would not initialise"),
        ({"busy_polls": 10**6}, "still starting up after 150 s"),
    ],
)
def test_varispec_that_never_gets_ready(varispec, opened, state, message):
    vars(varispec).update(state)
    with pytest.raises(DeviceError, match=message):
        opened(varispec.spec + IMPATIENT, Stopwatch())


@in_memory
def test_varispec_settles_longer_after_a_jump_or_a_retry(varispec, opened):
    device = opened(varispec.spec, Stopwatch())
    tunings = [device.tune(nm) for nm in (500, 510, 500, 600)]
    assert [tuning.settling_s for tuning in tunings] == [0.15, 0.05, 0.15, 0.15]
    assert tunings[1].settled_at_s == 0.15  # the jump before it has not settled yet
    varispec.inject("refuse")
    assert device.tune(610).settling_s == 0.15


@in_memory
def test_varispec_stuck_while_tuning(varispec, opened):
    varispec.polls_to_tune = 10**9
    with pytest.raises(DeviceError, match="stayed busy"):
        opened(varispec.spec + IMPATIENT).tune(500)


@in_memory
@pytest.mark.parametrize("star", [False, True])
def test_varispec_refusal_with_an_error_code(varispec, opened, star):
    device = opened(varispec.spec)
    varispec.star_after_refusal = star
    varispec.move = lambda wavelength_nm: setattr(varispec, "error", 12)
    with pytest.raises(DeviceError, match="error 12: wavelength out of range"):
        device.tune(500)


@in_memory
@pytest.mark.parametrize(
    ("model", "head", "options", "code", "settling_s"),
    [
        ("KURIOS-VB1", 0x10F, "", 2, 0.1),
        ("KURIOS-VB1/M", 0x10F, ";bandwidth=Medium", 4, 0.15),
        ("KURIOS-WB1", 0x103, "", 2, 0.04),
        ("KURIOS-XE2", 0x209, "", 8, 0.25),
        ("KURIOS-WB1", 0x103, ";settling_ms=75", 2, 0.075),
    ],
)
def test_kurios_heads(kurios, opened, model, head, options, code, settling_s):
    kurios.model, kurios.head = model, head
    assert opened(kurios.spec + options).tune(500).settling_s == settling_s
    assert kurios.state["BW"] == code


@in_memory
def test_kurios_without_the_chosen_bandwidth(kurios, opened):
    kurios.head = 0x103
    with pytest.raises(InputError, match=r"no narrow bandwidth\. Choose wide"):
        opened(kurios.spec + ";bandwidth=narrow")


@in_memory
@pytest.mark.parametrize("prompt", ["\r>", ">\r", "\n> "])
def test_kurios_prompts(kurios, opened, prompt):
    kurios.prompt = prompt
    assert opened(kurios.spec).tune(500).wavelength_nm == 500


@in_memory
def test_kurios_that_rounds_is_believed(kurios, opened):
    kurios.decimals = 0
    assert opened(kurios.spec).tune(500.4).wavelength_nm == 500


@in_memory
@pytest.mark.parametrize(("key", "message"), [("BW", "changed bandwidth"), ("OM", "left manual mode")])
def test_kurios_buttons_pressed_in_use(kurios, opened, key, message):
    device = opened(kurios.spec)
    kurios.state[key] = 4
    with pytest.raises(DeviceError, match=message):
        device.tune(500)


@in_memory
def test_kurios_warm_up_can_be_cancelled_and_resumed(kurios, opened):
    kurios.cold_polls = 600
    progress = Progress(lambda fraction, activity: "warming up" in activity and progress.cancel())
    with pytest.raises(CancelledError):
        make_filter(kurios.spec, Stopwatch()).open(progress)
    clock = Stopwatch()
    opened(kurios.spec, clock)
    assert clock.now_s == pytest.approx(60, abs=0.5)


@in_memory
def test_the_other_kind_of_filter_is_not_mistaken(serial_filter, opened):
    other = {"varispec": "kurios", "kurios": "varispec"}[serial_filter.kind]
    with pytest.raises(DeviceError, match="that this is its port"):
        opened(f"{other}:{serial_filter.cable.port}{IMPATIENT}")


@in_memory
@pytest.mark.parametrize("fault", PASSING_FAULTS[:-1])
def test_one_fault_anywhere_in_connecting_is_overcome(serial_filter, fault):
    device = make_filter(serial_filter.spec + IMPATIENT)
    device.open()
    facts = (device.identity, device.range_nm, device.settings)
    for request in range(serial_filter.requests):
        serial_filter.inject(fault, request)
        device.open()
        assert (device.identity, device.range_nm, device.settings) == facts
        assert device.tune(500 + request).wavelength_nm == serial_filter.wavelength_nm == 500 + request
    device.close()


@in_memory
@pytest.mark.parametrize("fault", PASSING_FAULTS)
def test_one_fault_anywhere_in_tuning_is_overcome(serial_filter, opened, fault):
    device = opened(serial_filter.spec + IMPATIENT)
    for request in range(6):
        serial_filter.inject(fault, request)
        tuning = device.tune(500 + request)
        assert tuning.wavelength_nm == serial_filter.wavelength_nm == 500 + request
        assert tuning.settled_at_s >= serial_filter.moves[-1][0] + tuning.settling_s


def test_a_silent_refusal_never_labels_a_band(serial_filter, opened):
    device = opened(serial_filter.spec)
    serial_filter.refused_nm = {560}
    with pytest.raises(DeviceError, match="reported 550 nm when sent to 560 nm"):
        device.tune(560)
    assert device.tune(570).wavelength_nm == 570


@in_memory
@pytest.mark.parametrize(("fault", "message"), [("silence", "did not answer"), ("noise", "garbled reply")])
def test_a_lasting_fault_ends_in_advice(serial_filter, opened, fault, message):
    device = opened(serial_filter.spec + IMPATIENT)
    serial_filter.lasting_fault = fault
    with pytest.raises(DeviceError, match=f"{message}.*Check its cable") as raised:
        device.tune(500)
    assert str(raised.value).isprintable()
    serial_filter.lasting_fault = None
    assert device.tune(500).wavelength_nm == 500


@in_memory
def test_a_filter_that_moved_by_itself_is_refused_until_reopened(serial_filter, opened):
    device = opened(serial_filter.spec)
    device.tune(500)
    for wavelength_nm in (520, 500):
        serial_filter.move(wavelength_nm)
        with pytest.raises(DeviceError, match="moved by itself from 500 to 520 nm"):
            device.tune(510)
    device.open()
    assert device.tune(510).wavelength_nm == 510


@in_memory
def test_a_restart_is_not_retried(serial_filter, opened):
    device = opened(serial_filter.spec, Stopwatch())
    serial_filter.inject("restart")
    with pytest.raises(DeviceError, match="Check its power"):
        device.tune(500)
    device.open()
    assert device.tune(500).wavelength_nm == 500


@both_cables
@pytest.mark.parametrize("request_number", [0, 3])
def test_unplugging_and_plugging_in_again(serial_filter, opened, request_number):
    device = opened(serial_filter.spec)
    serial_filter.inject("unplug", request_number)
    with pytest.raises(DeviceError, match=r"was lost\. Check its cable"):
        device.tune(500)
    with pytest.raises(DeviceError, match="no serial port"):
        device.open()
    serial_filter.cable.plug_in()
    device.open()
    assert device.tune(500).wavelength_nm == 500


@both_cables
def test_a_busy_port_is_left_alone(serial_filter, opened):
    holder = opened(serial_filter.spec)
    serial_filter.received.clear()
    with pytest.raises(DeviceError, match=r"is in use\. Close the program"):
        opened(serial_filter.spec)
    assert not serial_filter.received
    holder.close()
    opened(serial_filter.spec)


def test_a_silent_port_can_be_cancelled_promptly(serial_filter):
    serial_filter.lasting_fault = "silence"
    progress = Progress(lambda *report: progress.cancel())
    start_s = time.monotonic()
    with pytest.raises(CancelledError):
        make_filter(serial_filter.spec + ";timeout_ms=60000").open(progress)
    assert time.monotonic() - start_s < 10


def test_a_port_that_fails_while_it_is_set_up(serial_filter, opened, monkeypatch):
    termios = pytest.importorskip("termios")

    def unplugged(*_):
        raise termios.error(5, "Input/output error")

    monkeypatch.setattr(termios, "tcflush", unplugged)
    with pytest.raises(DeviceError, match="cable"):
        opened(serial_filter.spec)
