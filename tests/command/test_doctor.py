import pytest


def by_name(report):
    return {check["name"]: check for check in report["checks"]}


def test_a_healthy_machine_passes(offhand):
    report = offhand.json("doctor")
    checks = by_name(report)
    assert (report["status"], report["culprit"]) == (0, "none")
    software = ["CUDA driver", "NVRTC", "cuda:0", "cpu", "C compiler", "NVML"]
    for name in [*software, "ECC", "remapped rows", "throttling", "power", "PCIe link", "Xids"]:
        assert checks[name]["status"] == "pass", checks[name]
    assert checks["temperature"]["gpu"] == "0000:00:00"
    assert "13.0" in checks["NVRTC"]["detail"]


@pytest.mark.parametrize(
    ("nvml", "name", "status", "fix"),
    [
        ("uncorrected=2", "ECC", "fail", "reset the GPU"),
        ("lifetime=2", "ECC", "warning", "offhand check"),
        ("remap_pending=1", "remapped rows", "fail", "nvidia-smi -r"),
        ("remap_failed=1", "remapped rows", "fail", "replace it"),
        ("rows=e3 retirement=1", "retired pages", "fail", "nvidia-smi -r"),
        ("recovery=2", "recovery", "fail", "Reboot"),
        ("events=0x20", "throttling", "warning", "fans"),
        ("events=0x48", "throttling", "fail", "fans"),
        ("events=0x8", "throttling", "fail", "power supply"),
        ("events=0x88", "throttling", "fail", "power supply"),
        ("temperature=91", "temperature", "fail", "fans"),
        ("temperature=80", "temperature", "warning", "fans"),
        ("temperature=511", "temperature", "fail", "riser"),
        ("power=500000", "power", "warning", "power supply"),
        ("width=1 busy=99", "PCIe link", "warning", "riser"),
        ("generation=1", "PCIe link", "not_checked", "under load"),
        ("memory_offset=1200", "overclock", "warning", "stock clocks"),
        ("cards=2 open1=e15", "card", "fail", "riser"),
        ("all=e15", "ECC", "fail", "riser"),
        ("init=e18", "NVML", "fail", "Reboot"),
        ("init=e9", "NVML", "fail", "modprobe"),
        ("power=crash", "NVML", "fail", "reboot"),
    ],
)
def test_each_problem_comes_with_its_fix(offhand, nvml, name, status, fix):
    report = offhand.json("doctor", NVML_DOUBLE=nvml)
    assert by_name(report)[name]["status"] == status
    assert fix in by_name(report)[name]["fix"]
    assert report["status"] == (1 if status == "fail" else 0)


@pytest.mark.parametrize("nvml", ["all=e3", "all=e4", "all=e13"])
def test_what_could_not_be_checked_is_no_pass(offhand, nvml):
    offhand.kernel_log.unlink()
    checks = offhand.json("doctor", NVML_DOUBLE=nvml)["checks"]
    unread = [check["status"] for check in checks if check["gpu"] or check["name"] == "Xids"]
    assert unread == ["not_checked"] * 9


@pytest.mark.parametrize("samples", [1, 3])
def test_a_change_of_clocks_is_no_hardware_slowdown(offhand, samples):
    report = offhand.json("doctor", NVML_DOUBLE=f"clock_changes={samples}")
    assert (report["status"], by_name(report)["throttling"]["status"]) == (0, "pass")


def test_ecc_that_is_off_is_no_pass(offhand):
    assert b"not checked ECC" in offhand.run("doctor", NVML_DOUBLE="ecc=0").stdout


@pytest.mark.parametrize(
    ("settings", "name", "words"),
    [
        ({"CUDA_DOUBLE_VERSION": "12040"}, "cuda", "Update the driver"),
        ({"CUDA_DOUBLE_FAIL": "cuInit 803"}, "cuda", "Reboot"),
        ({"CUDA_DOUBLE_FAIL": "cuInit 804"}, "cuda", "compat"),
        ({"CUDA_DOUBLE_FAIL": "cuInit crash"}, "cuda", "reboot"),
        ({"CUDA_DOUBLE_FAIL": "cuLaunchKernel 214"}, "cuda:0", "reset the GPU"),
        ({"CUDA_DOUBLE_STUCK_BITS": "2097152 0xffff"}, "cuda:0", "stock clocks"),
    ],
)
def test_driver_failures(offhand, settings, name, words):
    report = offhand.json("doctor", **settings)
    assert (report["status"], by_name(report)[name]["status"]) == (1, "fail")
    assert words in by_name(report)[name]["fix"]


def test_nvrtc_is_judged_by_a_card_that_can_be_used(offhand):
    checks = by_name(offhand.json("doctor", CUDA_DOUBLE_DEVICES="2", CUDA_DOUBLE_ATTRIBUTE_75_OF_0="6"))
    assert [checks[name]["status"] for name in ("NVRTC", "cuda:0", "cuda:1")] == ["pass", "fail", "pass"]


def test_a_missing_compiler_is_a_warning(offhand):
    check = by_name(offhand.json("doctor", OFFHAND_CC="/no/such/cc"))["C compiler"]
    assert (check["status"], "gcc" in check["fix"]) == ("warning", True)


def test_recent_xids_are_read(offhand):
    offhand.kernel_log.write_text("[ 9.000001] NVRM: Xid (PCI:0000:00:00): 48, DBE\n")
    report = offhand.json("doctor")
    assert (report["status"], report["culprit"]) == (1, "hardware")
    assert "xid:48" in by_name(report)["Xids"]["detail"]
