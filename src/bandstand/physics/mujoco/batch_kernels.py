"""The kernel that commands, steps and measures many models in one call, on any number of threads."""

from bandstand.physics import atomics
from bandstand.physics.action_kernels import retarget
from bandstand.physics.mujoco.c_api import versioned_kernel
from bandstand.physics.mujoco.kernel_records import context_at
from bandstand.physics.mujoco.reading_kernels import read_all
from bandstand.physics.native import ask_kernel, doubles, longs, record_reader, record_type

JOB = record_type(integers="next count copies plan faults values width advance measure gather_contacts mj_rayHfield")
"""A batch of `count` copies, of which `next` is the first that no thread has taken.

`copies` has a `COPY` for each, `plan` its steps or `LEFT_OUT`, `faults` its outcome, and `values` a row of `width`
numbers to command. The last four are the addresses of functions.
"""

COPY = record_type(integers="context orders targets target_count ctrl controls control_count kept_contacts")
"""One model, with the `TARGETS` that say which of its drives take which numbers.

`controls` has pairs of a place in MuJoCo's `ctrl` and a column of the row that goes there.
"""

TABLE = record_type(integers="readings count row")
"""What to measure in one model, and the address of the row that takes the numbers."""

LEFT_OUT = -1
NO_GAINS = -1
"""The fault of a copy in which an axis needs gains and has none. Those of the step loop are above zero."""

job_at, copy_at, table_at = record_reader(JOB), record_reader(COPY), record_reader(TABLE)


@versioned_kernel
def work(address: int, commanding: bool, tables: int) -> int:
    """Take copies until none is left, and return how many had a fault. `tables` is zero, or has a `TABLE` for each.

    Copies share no memory, so no result depends on which thread takes which.
    """
    job, faulty = job_at(address, 0), 0
    for _ in range(job.count):
        index = atomics.add(address, 1)
        if index >= job.count:
            break
        copy, steps, fault = copy_at(job.copies, index), longs(job.plan)[index], 0
        if steps != LEFT_OUT:
            row = job.values + 8 * job.width * index
            for pair in range(copy.control_count if commanding else 0):
                place, column = longs(copy.controls)[2 * pair], longs(copy.controls)[2 * pair + 1]
                doubles(copy.ctrl)[place] = doubles(row)[column]
            if commanding and not retarget(copy.orders, copy.targets, copy.target_count, row):
                fault = NO_GAINS
            elif steps:
                fault = ask_kernel(job.advance, (copy.context, steps))
            if tables and not fault:
                table, context = table_at(tables, index), context_at(copy.context, 0)
                read_all(job, context, copy.context, copy.kept_contacts, table.readings, table.count, table.row)
        longs(job.faults)[index] = fault
        faulty += fault != 0
    return faulty
