"""Compiles the kernel, one step at a time, to standard output.

    compiler ir BUILD        the sources, as optimized LLVM bitcode
    compiler object BUILD    the bitcode on standard input, as object code

This runs as a process of its own. Numba takes most of a second to import and keeps its memory, and
LLVM may end the process over IR that it cannot use.
"""

import gc
import re
import sys

from llvmlite import binding

from runtime._core.fast.kernel.loader import ENTRY, Build, target_machine


def optimized_ir(build: Build) -> bytes:
    """Run Numba on the kernel's sources. The result assumes no particular processor."""
    from runtime._core.fast.kernel.layout import MACHINE
    from runtime._core.fast.kernel.native import INLINING, Reference
    from runtime._core.fast.kernel.packets import run

    arguments = (Reference(MACHINE),)
    run.compile(arguments)
    # The checks make the code several times as long, and inlining that would take minutes.
    inlining = {
        compiled.fndesc.mangled_name: attribute
        for function, attribute in ({} if build is Build.CHECKED else INLINING).items()
        for compiled in function.overloads.values()
    }
    module = binding.parse_assembly(_with_attributes(run.inspect_llvm(arguments), inlining))
    for value in (*module.functions, *module.global_variables):
        if value.name == run.overloads[arguments].fndesc.mangled_name:
            value.name = ENTRY
        elif not value.is_declaration:
            value.linkage = "internal"

    # The loops run once or twice as a rule, so unrolling and vectorizing them only costs.
    tuning = binding.create_pipeline_tuning_options(speed_level=1 if build is Build.CHECKED else 3)
    tuning.loop_unrolling = tuning.loop_vectorization = tuning.slp_vectorization = False
    machine = target_machine(Build.PORTABLE)
    passes = binding.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)

    needs_python = [f.name for f in module.functions if f.name.startswith(("numba_", "NRT_", "Py"))]
    if needs_python:
        raise RuntimeError(f"the kernel may neither raise nor allocate, and calls {needs_python}")
    return bytes(module.as_bitcode())


def _with_attributes(ir: str, attributes: dict[str, str]) -> str:
    """Add an attribute to each of the named functions. This edits the text, because llvmlite 0.45,
    the last for Intel Macs, puts a function's attribute on its return value."""
    return re.sub(
        r'^(define [^@]*@"?([^"(]+).*) \{$',
        lambda found: f"{found[1]} {attributes.get(found[2], '')} {{",
        ir,
        flags=re.MULTILINE,
    )


def object_code(build: Build, ir: bytes) -> bytes:
    """Generate machine code from IR, which may come from another system or architecture."""
    machine, module = target_machine(build), binding.parse_bitcode(ir)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    return bytes(machine.emit_object(module))


if __name__ == "__main__":
    gc.disable()  # Numba makes millions of objects, and this process is soon over
    step, build = sys.argv[1], Build(sys.argv[2])
    output = optimized_ir(build) if step == "ir" else object_code(build, sys.stdin.buffer.read())
    sys.stdout.buffer.write(output)
