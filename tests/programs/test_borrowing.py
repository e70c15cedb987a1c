"""Work that refers to a temporary compiles only where the temporary outlives it."""

import re
import subprocess
import sys
import unittest

COMPILER = sys.argv[1:]
ADVICE = "await it in the expression that makes it"

PROGRAM = """
#include <ringlet/net/tcp.hpp>
#include <ringlet/net/udp.hpp>
#include <ringlet/ringlet.hpp>
using namespace ringlet;
using namespace std::chrono_literals;
template <int> struct item { std::string text; };
std::string text();
"""

# A compiler complains once for each type, so no two mistakes may make work of the same type.
FUNCTION = """
task<> case{0}(sender<item<{0}>> out, item<{0}> make(), broadcast_receiver<item<{0}>> in,
               net::tcp_stream tcp, net::udp_socket udp) {{
  {1};
  co_return;
}}
"""

MISTAKES = [
    "spawn(out.send(make())).detach()",
    "spawn(when_any(out.send(make()), sleep_for(1s))).detach()",
    "spawn(when_all(out.send(make()), sleep_for(1s))).detach()",
    "spawn(shield(out.send(make()))).detach()",
    "spawn(select(out.send(make()), sleep_for(1s))).detach()",
    "spawn(named(\"a\", timeout(1s, catch_cancellation(udp.send(text()))))).detach()",
    "spawn(with_priority(priority::low, tcp.send(text()))).detach()",
    "spawn(with_stop_token({}, out.send(make()))).detach()",
    "spawn(in.receive()).detach()",
    "auto later = out.send(make()); co_await later",
    "auto later = tcp.send(text()); co_await std::move(later)",
    "auto later = tcp.send_vectored(\"a\", text()); co_await shield(std::move(later))",
    "(void)co_await timeout(1s, [&] { return out.send(make()); })",
    "auto later = as_task(out.send(make()))",
]


def errors_in(lines):
    source = PROGRAM + "".join(FUNCTION.format(*each) for each in enumerate(lines))
    run = subprocess.run([*COMPILER, "-std=c++20", "-fsyntax-only", "-w", "-xc++", "-"],
                         input=source, capture_output=True, text=True, timeout=240)
    return re.findall(r"error: (.*)", run.stderr)


class Borrowing(unittest.TestCase):
    def test_each_mistake_is_refused_with_advice(self):
        errors = errors_in(MISTAKES)
        self.assertEqual([each for each in errors if ADVICE not in each], [])
        self.assertEqual(len(errors), len(MISTAKES), errors)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
