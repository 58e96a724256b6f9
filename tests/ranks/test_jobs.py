"""Jobs under a real mpirun, all of whose ranks are on this machine."""

import json
import os
import random
import re
from collections import Counter
from functools import cache

from support import BUILD, FAKE_PLUGIN, ProgramTest

MEMBER = BUILD / "tests" / "rank_member"
MONTE_CARLO = BUILD / "examples" / "monte_carlo"

# Open MPI as root, with more ranks than cores, and with nothing but loopback and shared memory.
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "HWLOC_COMPONENTS": "-gl,-opencl",  # or it looks for X servers, and loads drivers itself
    "MPIEXEC_TIMEOUT": "240",
}


class JobTest(ProgramTest):
    """Each test starts with a cold probe cache and a cold kernel cache."""

    def setUp(self):
        super().setUp()
        self.environment = {
            name: value
            for name, value in self.environment.items()
            if not name.startswith(("LOCAL_RANK", "OMPI_", "PMIX_", "SLURM_", "PBS_"))
        }
        self.environment |= MPI_SETTINGS
        self.environment |= {"ANYDEV_CACHE_DIR": f"{self.folder}/cache", "TMPDIR": str(self.folder)}

    def mpirun(self, *arguments, **options):
        return self.execute(os.environ["MPIEXEC"], *arguments, **options)


def fake_section(name, cards):
    uuids = "".join(f"uuid{number} = {card}\n" for number, card in enumerate(cards))
    return f"[plugin {name}]\npath = {FAKE_PLUGIN}\ndevices = {len(cards)}\n{uuids}".encode()


class Placement(JobTest):
    def setUp(self):
        super().setUp()
        self.configure(fake_section("acme", [1, 2, 3, 4]) + fake_section("other", [3, 1, 4, 2]))

    def members(self, *arguments, **variables):
        lines = self.mpirun(*arguments, **variables).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def assert_cards(self, members, cards):
        self.assertEqual(sorted(member["card"] for member in members), cards)

    def test_eight_ranks_on_four_fake_gpus_seen_twice_land_two_to_a_card(self):
        self.assert_cards(self.members("-n", 8, MEMBER), [1, 1, 2, 2, 3, 3, 4, 4])

    def test_a_card_that_only_the_second_plugin_sees_gets_its_share(self):
        self.configure(fake_section("acme", [1, 2]) + fake_section("other", [2, 1, 3]))
        ids = Counter(member["id"] for member in self.members("-n", 6, MEMBER))
        self.assertEqual(ids, {"acme:0": 2, "acme:1": 2, "other:2": 2})

    def test_a_rank_loads_one_plugin_and_opens_one_device_on_a_cold_cache_or_a_warm(self):
        for _ in ("cold", "warm"):
            members = self.members("-n", 8, MEMBER)
            self.assertEqual(
                [(member["plugins_loaded"], member["devices_opened"]) for member in members],
                [(1, 1)] * 8,
            )

    def test_ranks_that_are_each_shown_one_card_take_that_one(self):
        shown = ["-n", 1, "env", "ANYDEV_DEVICE_SELECTOR=acme:3", MEMBER, ":"]
        shown += ["-n", 1, "env", "ANYDEV_DEVICE_SELECTOR=acme:2", MEMBER]
        self.assert_cards(self.members(*shown), [3, 4])

    def test_mpirun_wins_over_the_variables_of_a_batch_script(self):
        script = {"SLURM_LOCALID": "0", "SLURM_TASK_PID": str(os.getpid())}
        self.assert_cards(self.members("-n", 4, MEMBER, **script), [1, 2, 3, 4])

    def test_srun_wins_over_an_outer_mpirun_through_a_script(self):
        script = 'SLURM_TASK_PID=$$ SLURM_LOCALID=2 "$0" && true'
        self.assert_cards(self.members("-n", 2, "sh", "-c", script, MEMBER), [3, 3])

    def test_the_library_does_not_need_mpi(self):
        self.assertIn("libmpi", self.execute("ldd", MONTE_CARLO).stdout)
        self.assertNotIn("libmpi", self.execute("ldd", MEMBER).stdout)


@cache
def answer(points):
    """The example's last line, from Python's own Mersenne Twister and with no skipping."""
    word = random.Random(42).getrandbits
    hits = sum((word(32) // 2) ** 2 + (word(32) // 2) ** 2 < 2**62 for _ in range(points))
    return f"{hits} of {points} points are inside: pi is about {4 * hits / points:.9f}"


class MonteCarlo(JobTest):
    POINTS = 2_500_009  # a prime, and more than one batch for each of two ranks

    def setUp(self):
        super().setUp()
        self.configure(b"[plugin opencl]\nenabled = yes\n")
        self.environment["OCL_ICD_VENDORS"] = str(BUILD / "tests" / "icd" / "pocl")

    def check_job(self, ids, selector=None, points=POINTS, **variables):
        """Runs a rank for each id, which is its selector unless one is given for all.

        Each must get that device. Returns the job's stderr.
        """
        ranks = [[":", "-n", 1, MONTE_CARLO, points, selector or each] for each in ids]
        result = self.mpirun(*[word for rank in ranks for word in rank][1:], **variables)
        self.assertIn(answer(points), result.stdout.splitlines())
        shares = sorted(re.findall(r"rank (\d+): (\d+) points on (\S+)", result.stdout))
        self.assertEqual([device for _, _, device in shares], ids)
        for _, share, _ in shares:
            self.assertAlmostEqual(int(share), points / len(ids), delta=1)
        return result.stderr

    def test_the_answer_is_the_same_on_any_number_of_ranks(self):
        for ranks in (1, 2, 3, 4, 7):
            self.check_job(["cpu:0"] * ranks, "*")  # of which PoCL is a duplicate

    def test_the_answer_is_the_same_on_pocl_and_on_mixed_backends(self):
        self.check_job(["opencl:0"], "opencl")
        self.check_job(["opencl:0", "cpu:0"])
        self.check_job(["opencl:0", "cpu:0", "opencl:0", "cpu:0"])

    def test_ranks_may_outnumber_points(self):
        self.check_job(["cpu:0"] * 4, "cpu:0", points=3)

    def test_ranks_that_fill_the_caches_at_once_leave_them_whole(self):
        ids = ["opencl:0", "cpu:0"] * 3
        cold = self.check_job(ids, ANYDEV_VERBOSE="1")
        warm = self.check_job(ids, ANYDEV_VERBOSE="1")
        self.assertIn("in the helper", cold)
        self.assertNotIn("in the helper", warm)
        # PoCL keeps programs in a cache of its own.
        programs = ["cpu:0"] * 3
        found = re.compile(r"(\S+): found the program in the cache")
        self.assertLess(len(found.findall(cold)), len(programs))
        self.assertCountEqual(found.findall(warm), programs)
        for log in (cold, warm):
            self.assertCountEqual(re.findall(r"opened (\S+)", log), ids)

    def test_one_rank_with_no_device_ends_the_job(self):
        ranks = ["-n", 2, MONTE_CARLO, 1000, "cpu:0", ":", "-n", 1, MONTE_CARLO, 1000, "gpu"]
        result = self.mpirun(*ranks, status=1)
        self.assertIn('monte_carlo: no device matches "gpu"', result.stderr)
        self.assertNotIn("pi is", result.stdout)

    def test_bad_input_ends_the_job(self):
        for arguments in ([], [0], [-5], ["1e6"], [10**12], [5, "cpu", "more"]):
            self.assertIn("usage", self.mpirun("-n", 2, MONTE_CARLO, *arguments, status=2).stderr)
