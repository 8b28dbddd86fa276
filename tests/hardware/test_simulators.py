"""A simulator that cannot be had is a failure, never a pass."""


def test_an_old_verilator_is_refused(din, plants_file, plants_model, tmp_path, monkeypatch):
    (tmp_path / "verilator").write_text("#!/bin/sh\necho Verilator 5.006 2023-01-22\n")
    (tmp_path / "verilator").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    result = din("verify", plants_model, plants_file, "--simulator", "verilator")
    assert result.status == 1
    assert "5.036 or later" in result.err
