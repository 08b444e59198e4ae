"""Sources of any size, and what it costs to compile them."""

import dataclasses
import os
import subprocess

TILE = "vector<128xf32>"


def kernel(body, name="k", tile=TILE):
    """`body` makes %last from %v0."""
    return f"""func.func @{name}(%x: memref<?xf32>) {{
      %pad = arith.constant 0.0 : f32
      scf.forall (%i) in (4) {{
        %v0 = vector.transfer_read %x[%i], %pad : memref<?xf32>, {tile}
        {body}
        vector.transfer_write %last, %x[%i] : {tile}, memref<?xf32>
      }}
      return
    }}
    """


def chain(count, name="k", tile=TILE):
    ops = [
        f"%v{n + 1} = arith.{('addf', 'mulf')[n % 2]} %v{n}, %v{max(n - 2, 0)} : {tile}"
        for n in range(count)
    ]
    return kernel("\n".join([*ops, f"%last = arith.negf %v{count} : {tile}"]), name, tile)


def accesses(count):
    steps = [
        f"""%c{n} = arith.constant {128 * n} : index
        %r{n} = vector.transfer_read %x[%c{n}], %pad : memref<?xf32>, {TILE}
        %v{n + 1} = arith.addf %v{n}, %r{n} : {TILE}
        vector.transfer_write %v{n + 1}, %x[%c{n}] : {TILE}, memref<?xf32>"""
        for n in range(count)
    ]
    return kernel("\n".join([*steps, f"%last = arith.negf %v{count} : {TILE}"]))


def atomics(count):
    steps = [
        f"""%c{n} = arith.constant {n} : index
        %a{n} = memref.atomic_rmw addf %one, %x[%c{n}] : (f32, memref<?xf32>) -> f32
        %b{n} = vector.broadcast %a{n} : f32 to {TILE}
        %v{n + 1} = arith.addf %v{n}, %b{n} : {TILE}"""
        for n in range(count)
    ]
    start = "%one = arith.constant 1.0 : f32"
    return kernel("\n".join([start, *steps, f"%last = arith.negf %v{count} : {TILE}"]))


def exponentials(count):
    ops = [f"%v{n + 1} = math.exp %v{n} : {TILE}" for n in range(count)]
    return kernel("\n".join([*ops, f"%last = arith.negf %v{count} : {TILE}"]))


def loops(count):
    start = """%c0 = arith.constant 0 : index
        %step = arith.constant 128 : index
        %size = memref.dim %x, %c0 : memref<?xf32>"""
    sums = [
        f"""%v{n + 1} = scf.for %j = %c0 to %size step %step iter_args(%old = %v{n}) -> {TILE} {{
          %term = vector.transfer_read %x[%j], %pad : memref<?xf32>, {TILE}
          %new = arith.addf %old, %term : {TILE}
          scf.yield %new : {TILE}
        }}"""
        for n in range(count)
    ]
    return kernel("\n".join([start, *sums, f"%last = arith.negf %v{count} : {TILE}"]))


def products(count):
    """Loops that each feed a product from a read, which Hopper makes with TMA."""
    operand, sums, matrix = "vector<64x64xf16>", "vector<64x64xf32>", "memref<?x?xf16>"
    maps = ", ".join(f"affine_map<(m, n, k) -> ({dims})>" for dims in ("m, k", "n, k", "m, n"))
    kinds = '"parallel", "parallel", "reduction"'
    steps = "\n".join(
        f"""%v{n + 1} = scf.for %l = %c0 to %k step %step iter_args(%old = %v{n}) -> {sums} {{
          %x = vector.transfer_read %a[%i, %l], %pad : {matrix}, {operand}
          %new = vector.contract {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
            %x, %x, %old : {operand}, {operand} into {sums}
          scf.yield %new : {sums}
        }}"""
        for n in range(count)
    )
    return f"""func.func @k(%a: {matrix} {{tile.align = 16}}, %c: memref<?x?xf32>, %k: index) {{
      %c0 = arith.constant 0 : index
      %step = arith.constant 64 : index
      %pad = arith.constant 0.0 : f16
      %v0 = arith.constant dense<0.0> : {sums}
      scf.forall (%i) = (0) to (256) step (64) {{
        {steps}
        vector.transfer_write %v{count}, %c[%i, %c0] : {sums}, memref<?x?xf32>
      }}
      return
    }}
    """


@dataclasses.dataclass
class Cost:
    status: int
    message: str
    seconds: float  # Of the processor, which a busy machine does not stretch.
    mebibytes: float


def cost_of(source, *flags):
    limits = ["prlimit", "--cpu=120", f"--as={8 << 30}"]
    command = [*limits, "tilec", source, *flags, "-o", "/dev/null"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        message = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    return Cost(
        process.returncode, message, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )
