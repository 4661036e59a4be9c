"""Numba kernels for connected-component labelling and boundary tracing on a grid.

A *frame* is the grid at one time step. A *patch* is a 4-connected component of cells with the same
non-zero value in one frame. A *ring* is a patch's outer boundary (its shell), or that of a hole.
"""

import numpy as np

from stes.runtime import Ints, inlined, kernel

_ROW_STEP = 0, 1, 0, -1
_COLUMN_STEP = 1, 0, -1, 0
_END_ROW = 0, 1, 1, 0
_END_COLUMN = 1, 1, 0, 0
"""For the headings east, north, west and south, these four give the offsets from a cell to the next
cell (`STEP`) and to the corner at which the cell's right-hand edge ends (`END`).
"""


@inlined
def _holds(frame: Ints, row: int, column: int, value: int) -> bool:
    rows, columns = frame.shape
    return bool(0 <= row < rows and 0 <= column < columns and frame[row, column] == value)


@kernel
def number_patches(values: Ints, patches: Ints) -> int:
    """Label the 4-connected components of equal non-zero `values` in each frame, by flood fill.

    The labels run from 1 across all frames, and are written to `patches`, which must start as
    zeros. The number of components is returned.
    """
    frames, rows, columns = values.shape
    waiting = np.empty((rows * columns, 2), np.int32)
    count = 0
    for step in range(frames):
        frame, numbers = values[step], patches[step]
        for first_row in range(rows):
            for first_column in range(columns):
                value = frame[first_row, first_column]
                if value == 0 or numbers[first_row, first_column]:
                    continue
                count += 1
                numbers[first_row, first_column] = count
                waiting[0, 0], waiting[0, 1], left = first_row, first_column, 1
                while left:
                    left -= 1
                    from_row, from_column = waiting[left, 0], waiting[left, 1]
                    for heading in range(4):
                        row = from_row + _ROW_STEP[heading]
                        column = from_column + _COLUMN_STEP[heading]
                        if _holds(frame, row, column, value) and not numbers[row, column]:
                            numbers[row, column] = count
                            waiting[left, 0], waiting[left, 1] = row, column
                            left += 1
    return count


@kernel
def trace_rings(patches: Ints, cells: Ints, stride: int, corners: Ints, rings: Ints) -> int:
    """Trace the boundaries of the labelled components that hold `cells` (ascending flat indices).

    Each boundary is followed with its component on the left. `corners` receives each vertex's flat
    index in the mesh, and `rings` its ring's id, which is the cell above the ring's first edge, so
    that a shell sorts before its holes. The number of vertices is returned.
    """
    _, rows, columns = patches.shape
    walked = np.zeros(patches.shape, np.bool_)
    count = 0
    for cell in cells:
        step, row, column = cell // (rows * columns), cell // columns % rows, cell % columns
        frame, patch, heading = patches[step], patches[step, row, column], 0
        if _holds(frame, row - 1, column, patch):
            continue
        while not (heading == 0 and walked[step, row, column]):
            walked[step, row, column] |= heading == 0
            corner_column = column + _END_COLUMN[heading]
            corners[count] = (row + _END_ROW[heading]) * (columns + 1) + corner_column
            rings[count] = cell
            ahead_row, ahead_column = row + _ROW_STEP[heading], column + _COLUMN_STEP[heading]
            right = (heading + 3) % 4
            right_row, right_column = (
                ahead_row + _ROW_STEP[right],
                ahead_column + _COLUMN_STEP[right],
            )
            # Turning right first, also between cells that meet at a corner, keeps each ring simple.
            if _holds(frame, right_row, right_column, patch):
                row, column, heading = right_row, right_column, right
                count += 1
            elif _holds(frame, ahead_row, ahead_column, patch):
                row, column = ahead_row, ahead_column
                count += stride == 1 or (heading % 2 == 0 and corner_column % stride == 0)
            else:
                heading = (heading + 1) % 4
                count += 1
    return count
