import os
from pathlib import Path
from unittest import mock

import hetscope
from hetscope import HetscopeError, HetscopeWarning
from support import FIXTURES, HEAT, PYTORCH, Case, write_trace


class Compare(Case):
    def test_two_runs_give_their_changes(self) -> None:
        base = write_trace("-base run.json", [("NaN", 900), ("1e5", 200)])
        port = write_trace("port.json", [("NaN", 300), ("1e5", 200)])
        with self.assertWarnsRegex(HetscopeWarning, "the base was run only once"):
            comparison = hetscope.compare(base, hetscope.open(port))
        for frame in (comparison.changes, comparison.device_changes):
            self.assertEqual(list(frame.loc[0, ["name", "base_ns", "difference_ns"]]), ["NaN", 900_000, -600_000])
            self.assertEqual([str(frame[name].dtype) for name in ("difference_ns", "error_ns", "vanished", "name")],
                             ["Int64", "Int64", "boolean", "string"])
        self.assertAlmostEqual(comparison.callpaths["difference"].min(), -600e-6)
        os.chdir("/")
        self.assertTrue(comparison.page.startswith("<!doctype html>"))

    def test_whole_turns_steps_off(self) -> None:
        self.assertTrue(hetscope.compare(HEAT, HEAT).report["per_step"])
        comparison = hetscope.compare(HEAT, HEAT, whole=True)
        self.assertFalse(comparison.report["per_step"])
        self.assertEqual(str(comparison.callpaths["difference"].dtype), "float64")

    def test_measurements_are_paired_and_compared_at_a_point(self) -> None:
        for name, factor in (("cpu", 3), ("gpu", 1)):
            rows = [f"solve_{name},{n},{factor * n},{10 * factor * n}\n" for n in (1, 2, 4, 8, 16)]
            Path(f"{name}.csv").write_text("callpath,n,time,cost\n" + "".join(rows))
        comparison = hetscope.compare("cpu.csv", "gpu.csv", at={"n": 4}, pairs={"solve_cpu": "solve_gpu"},
                                      metric="cost", parameters=["n"])
        self.assertEqual(comparison.callpaths[["base", "port"]].round(3).values.tolist(), [[120, 40]])
        with self.assertRaisesRegex(HetscopeError, "two single runs"):
            comparison.changes

    def test_open_runs_bring_their_options(self) -> None:
        run = hetscope.open(HEAT, region="residual")
        expected = hetscope.compare(HEAT, HEAT, region="residual").report
        self.assertNotEqual(expected, hetscope.compare(HEAT, HEAT).report)
        with mock.patch.dict(os.environ, HETSCOPE="absent"):
            self.assertEqual(hetscope.compare(run, run).report, expected)
        with self.assertRaisesRegex(HetscopeError, "different regions"):
            hetscope.compare(run, hetscope.open(HEAT))
        with self.assertRaisesRegex(HetscopeError, "absent: there is no such machine"):
            hetscope.compare(HEAT, hetscope.open(HEAT, machine="absent"))

    def test_a_run_of_several_files_is_refused(self) -> None:
        with self.assertRaisesRegex(HetscopeError, "one folder"):
            hetscope.compare(hetscope.open(PYTORCH, FIXTURES / "vendors/xpu.json"), PYTORCH)
