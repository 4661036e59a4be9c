"""Patches of cells that share a side and a value, and the rings around them."""

import numpy as np

from stes.runtime import Ints, inlined, kernel

_ROW_STEP = 0, 1, 0, -1
_COLUMN_STEP = 1, 0, -1, 0
_END_ROW = 0, 1, 1, 0
_END_COLUMN = 1, 1, 0, 0
"""For the headings east, north, west and south: the next cell, and the corner before it."""


@inlined
def _holds(frame: Ints, row: int, column: int, value: int) -> bool:
    rows, columns = frame.shape
    return bool(0 <= row < rows and 0 <= column < columns and frame[row, column] == value)


@kernel
def number_patches(values: Ints, patches: Ints) -> int:
    """Number the patches of each frame from 1, where `values` is not 0. Returns how many."""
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
    """Walk round the patches of some `cells`, which are in order, with the patch on the left.

    Fills in each corner's place in the mesh, and its ring, which is named by the cell above its
    first edge. So a patch's shell comes before its holes. Returns the number of corners.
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
