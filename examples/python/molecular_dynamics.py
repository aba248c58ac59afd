"""A Lennard-Jones fluid in a periodic box, with cell lists. Each kernel is an ordinary function of one
atom."""

import sys

import numpy as np

import offhand as oh

SIDE, DENSITY, CUTOFF, DT, STEPS = 10, 0.8, 2.5, 0.002, 100
ATOMS = SIDE**3
BOX = (ATOMS / DENSITY) ** (1 / 3)
CELLS = int(BOX / CUTOFF)  # along each axis
ROOM = 64  # for the atoms of one cell


def cell_of(position: oh.Array) -> tuple[int, ...]:
    return tuple(min(int(x / BOX * CELLS), CELLS - 1) for x in position)


def potential(squared: float) -> float:
    return 4 * (squared**-6 - squared**-3)


def forces_and_energies(positions: oh.Array) -> tuple[oh.Array, oh.Array]:
    counts = oh.zeros((CELLS,) * 3, oh.int32)
    members = oh.empty((*counts.shape, ROOM), oh.int32)

    def enter(atom: int) -> None:
        cell = cell_of(positions[atom])
        slot = oh.atomic_add(counts[cell], 1)
        assert slot < ROOM, "a cell is full"
        members[cell][slot] = atom

    def interact(atom: int) -> tuple[oh.Array, float]:
        force, energy = oh.zeros(3), 0.0
        x, y, z = cell_of(positions[atom])
        for near in range(27):
            cell = (x + near // 9 - 1) % CELLS, (y + near // 3 % 3 - 1) % CELLS, (z + near % 3 - 1) % CELLS
            for slot in range(counts[cell]):
                other = members[cell][slot]
                apart = positions[atom] - positions[other]
                apart -= BOX * oh.round(apart / BOX)
                squared = oh.dot(apart, apart)
                if other == atom or squared > CUTOFF**2:
                    continue
                force += 24 * (2 * squared**-7 - squared**-4) * apart
                energy += (potential(squared) - potential(CUTOFF**2)) / 2
        return force, energy

    atoms = oh.index(ATOMS, oh.int32)
    oh.for_each(enter, atoms)
    return oh.map(interact, atoms)


def forces_of_all_pairs(positions: np.ndarray) -> np.ndarray:
    apart = positions[:, None] - positions
    apart -= BOX * np.round(apart / BOX)
    squared = (apart**2).sum(axis=2, keepdims=True) + np.eye(ATOMS)[..., None] * BOX**2
    return (24 * (2 * squared**-7 - squared**-4) * apart * (squared <= CUTOFF**2)).sum(axis=1)


def main() -> int:
    positions = oh.asarray((np.indices((SIDE,) * 3).reshape(3, -1).T + 0.5) * BOX / SIDE)
    velocities = oh.random.default_rng(1).standard_normal((ATOMS, 3))
    forces, energies = forces_and_energies(positions)
    first = float(energies.sum() + (velocities**2).sum() / 2)
    for _ in range(STEPS):  # velocity Verlet
        velocities += DT / 2 * forces
        positions = (positions + DT * velocities) % BOX
        forces, energies = forces_and_energies(positions)
        velocities += DT / 2 * forces
    last = float(energies.sum() + (velocities**2).sum() / 2)
    error = np.abs(np.asarray(forces) - forces_of_all_pairs(np.asarray(positions))).max()
    print(f"the energy went from {first:.2f} to {last:.2f}; the forces are within {error:.0e} of all pairs'")
    return int(abs(last - first) > 1e-3 * abs(first) or error > 1e-9)


if __name__ == "__main__":
    sys.exit(main())
