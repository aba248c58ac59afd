if Code.ensure_loaded?(Nx) do
  defmodule Offhand.Backend.Alignment do
    @moduledoc false
    # Gives our factors the signs, order and bases of another algorithm's. They keep their accuracy.

    alias Nx.LinAlg

    @type tensor :: Nx.Tensor.t()

    @spec eigh({tensor, tensor}, {tensor, tensor}) :: {tensor, tensor}
    def eigh({values, vectors}, {their_values, their_vectors}) do
      # Values of equal magnitude and opposite sign can come in either order. Nx clears small ones.
      known = Nx.select(Nx.greater(Nx.abs(their_values), 0), their_values, values)
      rising = &Nx.argsort(Nx.real(&1), axis: -1, stable: true)
      ranks = Nx.argsort(rising.(known), axis: -1)
      order = Nx.take_along_axis(rising.(values), ranks, axis: -1)
      vectors = Nx.take_along_axis(vectors, Nx.broadcast(as_row(order), vectors), axis: -1)

      {Nx.take_along_axis(values, order, axis: -1),
       scaled(vectors, as_row(signs(vectors, their_vectors, -2)))}
    end

    @doc "Their Q is read only if ours is complete."
    @spec qr({tensor, tensor}, {tensor, tensor}) :: {tensor, tensor}
    def qr({q, r}, {their_q, their_r}) do
      # Only the diagonal is compared, since a product of rows could overflow.
      diagonal = &Nx.select(Nx.eye(r.shape), &1, 0)
      signs = signs(unit(diagonal.(r)), diagonal.(their_r), -1)
      paired = min(Nx.axis_size(q, -1), Nx.axis_size(r, -1))
      q = basis(q, their_q, conjugate(leading(signs, paired)))
      {q, scaled(r, Nx.new_axis(signs, -1))}
    end

    @spec svd({tensor, tensor, tensor}, {tensor, tensor, tensor}) :: {tensor, tensor, tensor}
    def svd({u, values, vt}, {their_u, _values, their_vt}) do
      [v, their_v] = Enum.map([vt, their_vt], &LinAlg.adjoint/1)
      wide? = Nx.axis_size(u, -2) < Nx.axis_size(v, -2)
      signs = if wide?, do: signs(u, their_u, -2), else: signs(v, their_v, -2)
      {basis(u, their_u, signs), values, LinAlg.adjoint(basis(v, their_v, signs))}
    end

    # The first columns take the signs. Any further ones are theirs, if those complete the basis too.
    defp basis(ours, theirs, signs) do
      paired = Nx.axis_size(signs, -1)
      first = scaled(leading(ours, paired), as_row(signs))

      if paired == Nx.axis_size(ours, -1) do
        first
      else
        [own, other] = for x <- [ours, theirs], do: elem(Nx.split(x, paired, axis: -1), 1)
        batch = Enum.drop(Nx.axes(ours), -2)
        overlaps = Nx.abs(Nx.dot(conjugate(first), [-2], batch, other, [-2], batch))
        rounding = Nx.multiply(Nx.Constants.epsilon(overlaps.type), 8 * Nx.axis_size(ours, -2))
        fit? = Nx.all(Nx.less(overlaps, rounding), axes: [-2, -1], keep_axes: true)
        Nx.concatenate([first, Nx.select(Nx.broadcast(fit?, own), other, own)], axis: -1)
      end
    end

    # For each vector along the axis, the factor of modulus 1 that brings ours nearest to theirs.
    defp signs(ours, theirs, axis),
      do: unit(Nx.sum(Nx.multiply(conjugate(ours), Nx.reshape(theirs, ours.shape)), axes: [axis]))

    defp unit(x) do
      size = Nx.abs(x)
      usable? = Nx.logical_and(Nx.greater(size, 0), Nx.logical_not(Nx.is_infinity(size)))
      Nx.select(usable?, Nx.divide(x, size), 1)
    end

    # The selection turns -0.0 into 0.0.
    defp scaled(x, factors), do: Nx.select(Nx.equal(x, 0), 0, Nx.multiply(x, factors))

    defp conjugate(x), do: if(Nx.Type.complex?(x.type), do: Nx.conjugate(x), else: x)
    defp as_row(vectors), do: Nx.new_axis(vectors, -2)
    defp leading(x, count), do: Nx.slice_along_axis(x, 0, count, axis: -1)
  end
end
