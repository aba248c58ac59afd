"""What each element does. Offhand and Numba run this same source, whose constants are float32 for Numba's
sake."""

import math
from typing import Any

import numpy as np
from job import ESCAPE_LIMIT, Array

f32: Any = np.float32
u32: Any = np.uint32
Real = Any
Vector = tuple[Real, Real, Real]

ZERO, ONE, TWO, FOUR = map(f32, (0, 1, 2, 4))
CUTOFF = f32(2.5)
BOUNCES = 6


def mandelbrot(i: int, side: int, pixel: Real) -> tuple[Real]:
    x, y = f32(i % side) * pixel - f32(2.25), f32(i // side) * pixel - f32(1.5)
    re = im = ZERO
    for steps in range(ESCAPE_LIMIT):
        if re * re + im * im >= FOUR:
            return (f32(steps),)
        re, im = re * re - im * im + x, TWO * re * im + y
    return (f32(ESCAPE_LIMIT),)


def wrapped(cell: int, cells: int, box: Real) -> tuple[int, Real]:
    if cell < 0:
        return cell + cells, -box
    if cell >= cells:
        return cell - cells, box
    return cell, ZERO


def molecular_dynamics(i: int, positions: Array, starts: Array, cells: int, box: Real) -> Vector:
    """The Lennard-Jones force on an atom. The atoms are sorted by their cells."""
    x, y, z = positions[i, 0], positions[i, 1], positions[i, 2]
    scale = f32(cells) / box
    a, b, c = int(x * scale), int(y * scale), int(z * scale)
    fx = fy = fz = ZERO
    for near_a in range(a - 1, a + 2):
        plane, shift_x = wrapped(near_a, cells, box)
        for near_b in range(b - 1, b + 2):
            row, shift_y = wrapped(near_b, cells, box)
            for near_c in range(c - 1, c + 2):
                column, shift_z = wrapped(near_c, cells, box)
                cell = (plane * cells + row) * cells + column
                for j in range(starts[cell], starts[cell + 1]):
                    dx = x - shift_x - positions[j, 0]
                    dy = y - shift_y - positions[j, 1]
                    dz = z - shift_z - positions[j, 2]
                    squared = dx * dx + dy * dy + dz * dz
                    if j != i and squared < CUTOFF * CUTOFF:
                        inverse = ONE / squared
                        sixth = inverse * inverse * inverse
                        pull = f32(24) * inverse * sixth * (TWO * sixth - ONE)
                        fx += pull * dx
                        fy += pull * dy
                        fz += pull * dz
    return fx, fy, fz


def draw(state: Any) -> tuple[Any, Real]:
    state = u32(state * u32(747796405) + u32(2891336453))
    return state, f32(u32(state ^ state >> u32(15)) >> u32(8)) * f32(2**-24)


def dot(u: Vector, v: Vector) -> Real:
    return u[0] * v[0] + u[1] * v[1] + u[2] * v[2]


def moved(u: Vector, by: Real, v: Vector) -> Vector:
    return u[0] + by * v[0], u[1] + by * v[1], u[2] + by * v[2]


def scaled(u: Vector, by: Real) -> Vector:
    return u[0] * by, u[1] * by, u[2] * by


def unit(u: Vector) -> Vector:
    return scaled(u, ONE / f32(math.sqrt(dot(u, u))))


def from_centre(spheres: Array, k: int, point: Vector) -> Vector:
    return point[0] - spheres[k, 0], point[1] - spheres[k, 1], point[2] - spheres[k, 2]


def first_hit(spheres: Array, origin: Vector, direction: Vector) -> tuple[Real, int]:
    nearest, found = f32(1e30), np.int32(-1)
    for k in range(len(spheres)):
        away = from_centre(spheres, k, origin)
        along = -dot(away, direction)
        squared = along * along - dot(away, away) + spheres[k, 3] * spheres[k, 3]
        if squared < ZERO:
            continue
        distance = along - f32(math.sqrt(squared))
        if f32(1e-3) < distance < nearest:
            nearest, found = distance, np.int32(k)
    return nearest, found  # type: ignore[return-value]


def path_tracer(i: int, spheres: Array, side: int, samples: int) -> Vector:
    """As examples/path_tracer.cpp. A sphere's row has its centre, its radius, its colour and whether it is a
    mirror."""
    state = u32(u32(i) * u32(2654435761))
    red = green = blue = ZERO
    for _ in range(samples):
        state, right = draw(state)
        state, down = draw(state)
        x = (f32(i % side) + right) * f32(2 / side) - ONE
        y = ONE - (f32(i // side) + down) * f32(2 / side)
        origin, direction, colour = (ZERO, ZERO, ZERO), unit((x, y, ONE)), (ONE, ONE, ONE)
        for _ in range(BOUNCES):
            distance, k = first_hit(spheres, origin, direction)
            if k < 0:
                height = f32(0.25) * (direction[1] + ONE)
                red += colour[0] * (ONE - height)
                green += colour[1] * (ONE - f32(0.6) * height)
                blue += colour[2]
                break
            origin = moved(origin, distance, direction)
            normal = scaled(from_centre(spheres, k, origin), ONE / spheres[k, 3])
            colour = colour[0] * spheres[k, 4], colour[1] * spheres[k, 5], colour[2] * spheres[k, 6]
            if spheres[k, 7] != ZERO:
                direction = moved(direction, -TWO * dot(direction, normal), normal)
            else:
                state, up = draw(state)
                state, turn = draw(state)
                z, angle = ONE - TWO * up, f32(2 * math.pi) * turn
                across = f32(math.sqrt(ONE - z * z))
                on_sphere = across * f32(math.cos(angle)), across * f32(math.sin(angle)), z
                direction = unit(moved(on_sphere, f32(1.0001), normal))
    return scaled((red, green, blue), f32(1 / samples))


HELPERS = wrapped, draw, dot, moved, scaled, unit, from_centre, first_hit
