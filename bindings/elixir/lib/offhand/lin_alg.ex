defmodule Offhand.LinAlg do
  @moduledoc false
  # The core's linear algebra, with Nx's options, order and signs. Matrices are in the last two axes.

  import Offhand.Expression, only: [cast: 2, run: 2, step: 2, where: 3]
  import Offhand.Layout

  alias Offhand.{Array, Caller, Expression, Native}

  @spec cholesky(Array.t(), Caller.t()) :: Array.t()
  def cholesky(a, caller), do: Native.call(:entry, [:cholesky, [a], caller])

  @spec lu(Array.t()) :: [Array.t()]
  def lu(a), do: Native.call(:lu, [a])

  @doc "A `b` with one axis fewer than `a` is a batch of vectors."
  @spec solve(Array.t(), Array.t(), Caller.t()) :: Array.t()
  def solve(a, b, caller), do: as_columns(a, b, &Native.call(:entry, [:solve, [a, &1], caller]))

  @doc "The options are `:lower`, `:left_side` and `:transform_a`."
  @spec triangular_solve(Array.t(), Array.t(), keyword, Caller.t()) :: Array.t()
  def triangular_solve(a, b, options, caller) do
    # X A = B is A' X' = B'.
    right? = !options[:left_side]
    transposed? = if options[:transform_a] == :transpose, do: not right?, else: right?
    a = if options[:transform_a] == :conjugate, do: run(conjugate(a), nil), else: a
    a = if transposed?, do: transpose(a), else: a
    lower? = if options[:lower], do: not transposed?, else: transposed?
    solve = &Native.call(:entry, [:solve_triangular, [a, &1, lower?], caller])

    if right? and tuple_size(b.shape) == tuple_size(a.shape),
      do: b |> transpose() |> solve.() |> transpose(),
      else: as_columns(a, b, solve)
  end

  defp as_columns(a, b, solve) do
    b |> trail(tuple_size(a.shape) - tuple_size(b.shape)) |> solve.() |> reshape(extents(b))
  end

  @doc "Nx documents closed formulas for orders 2 and 3, which are exact for whole numbers."
  @spec determinant(Array.t()) :: Expression.t()
  def determinant(a) do
    case matrix_shape(a) do
      [2, 2] ->
        [[p, q], [r, s]] = for row <- unstack(a, -2), do: unstack(row, -1)
        step(:subtract, [step(:multiply, [p, s]), step(:multiply, [q, r])])

      [3, 3] ->
        [x, y, z] = unstack(a, -2)
        Native.call(:sum, [run(step(:multiply, [x, Native.call(:cross, [y, z])]), nil), [-1]])

      _ ->
        Native.call(:det, [a])
    end
  end

  @spec qr(Array.t(), :reduced | :complete) :: [Expression.t()]
  def qr(%{type: {:c, _}} = a, mode), do: Native.call(:qr, [a, mode])

  # Nx reflects each column to a positive diagonal, where LAPACK takes the sign that cannot cancel.
  # Neither reflects a column that is clear already, and that leaves a 1 on Q's diagonal.
  def qr(a, mode) do
    [q, r] = Native.call(:qr, [a, mode])
    [rows, inner] = matrix_shape(q)
    reflected = min(rows - 1, Enum.min(matrix_shape(a)))
    [of_q, of_r] = for x <- [q, r], do: leading(Native.call(:diagonal, [x]), reflected)
    flips = step(:logical_and, [step(:less, [of_r, 0]), step(:not_equal, [of_q, 1])])
    signs = run(where(flips, cast(Expression.constant(-1), a.type), 1), nil)

    signs =
      if inner == reflected do
        signs
      else
        # As many reflections give Q the same determinant, which settles its last column.
        parity = Native.call(:prod, [signs, [-1], true])
        padding = List.duplicate({0, 0, 0}, tuple_size(signs.shape) - 1)
        one = cast(Expression.constant(1), a.type)
        others = pad(signs, one, padding ++ [{0, inner - reflected - 1, 0}])
        Native.call(:concat, [[others, parity], -1])
      end

    [scaled(q, as_row(signs)), scaled(r, trail(signs, 1))]
  end

  @doc "The eigenvalues by falling magnitude, and the eigenvectors as columns."
  @spec eigh(Array.t(), Caller.t()) :: [Expression.t()]
  def eigh(a, caller) do
    [values, vectors] = Native.call(:entry, [:eigh, [a], caller])
    order = Native.call(:argsort, [run(step(:abs, [values]), nil), -1, true])
    values = Native.call(:take_along_axis, [values, order])
    vectors = Native.call(:take_along_axis, [vectors, broadcast(as_row(order), extents(a))])
    [without_noise(values, a), scaled(vectors, upright(vectors))]
  end

  @doc "U, the falling singular values, and the transpose of V. `a` is real."
  @spec svd(Array.t(), boolean, Caller.t()) :: [Expression.t()]
  def svd(a, full?, caller) do
    [u, values, vt] = Native.call(:entry, [:svd, [a, full?], caller])
    [rows, columns] = matrix_shape(a)
    v = transpose(vt)
    signs = upright(if rows < columns, do: u, else: v)

    [u, v] = for vectors <- [u, v], do: run(scaled(vectors, extended(signs, vectors)), nil)
    [u, without_noise(values, a), transpose(v)]
  end

  # The further vectors of a full basis have no partner, and so have signs of their own.
  defp extended(signs, vectors) do
    {paired, count} = {List.last(extents(signs)), List.last(extents(vectors))}

    if paired == count,
      do: signs,
      else: Native.call(:concat, [[signs, upright(columns(vectors, paired, count))], -1])
  end

  # Nx gives 0 for a value that is only rounding error, and its users count on that: `pinv` drops
  # nothing above 1.0e-10, and `Nx.Random` takes the roots of eigenvalues.
  defp without_noise(values, a) do
    epsilon = if values.type == {:f, 64}, do: 2.0 ** -52, else: 2.0 ** -23
    share = epsilon * :math.sqrt(Enum.sum(matrix_shape(a)))
    noise = step(:multiply, [step(:abs, [leading(values, 1)]), share])
    where(step(:less, [step(:abs, [values]), noise]), 0, step(:add, [values, 0]))
  end

  # A factor for each column that makes its largest element positive, as Nx's Jacobi rotations
  # mostly leave it. The first of near ties counts, so that rounding does not choose the sign.
  defp upright(vectors) do
    sizes = run(step(:abs, [vectors]), nil)
    nearly_largest = step(:multiply, [Native.call(:max, [sizes, [-2], true]), 0.9999])
    candidates = run(step(:greater_equal, [sizes, nearly_largest]), nil)
    rows = Native.call(:argmax, [candidates, [-2], true])
    run(conjugate(step(:sign, [Native.call(:take_along_axis, [vectors, rows, -2])])), nil)
  end

  # Adding 0 turns -0.0 into 0.0.
  defp scaled(x, factors), do: step(:add, [step(:multiply, [x, factors]), 0])

  defp conjugate(x), do: if(elem(Expression.type(x), 0) == :c, do: step(:conj, [x]), else: x)

  defp matrix_shape(a), do: Enum.take(extents(a), -2)
  defp transpose(a), do: Native.call(:matrix_transpose, [a])
  defp unstack(a, axis), do: Native.call(:unstack, [a, axis])
  defp as_row(vectors), do: reshape(vectors, List.insert_at(extents(vectors), -2, 1))
  defp leading(a, count), do: columns(a, 0, count)
  defp columns(a, start, stop), do: Native.call(:slice, [a, -1, start, stop])
end
