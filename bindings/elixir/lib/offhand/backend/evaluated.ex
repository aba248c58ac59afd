if Code.ensure_loaded?(Nx) do
  defmodule Offhand.Backend.Evaluated do
    @moduledoc false
    # A block that `Nx.Defn.Evaluator` runs. The back end cannot see the expression around it, so it
    # allows here for what `Offhand.Compiler.Rewriting` would look for.

    alias Nx.Block.LinAlg.{Cholesky, Eigh, LU, QR, SVD}
    alias Nx.Defn.{Composite, Evaluator, Expr}
    alias Offhand.Backend
    alias Offhand.Backend.{Alignment, Covariance, Science, Tensors}
    alias Offhand.Program.Trace

    @type tensor :: Nx.Tensor.t()

    @spec block(struct, tensor | tuple, [tensor], function) :: tensor | tuple
    def block(block, out, arguments, default) do
      result = Science.block(block, out, arguments)

      if match?([%{data: %Expr{}} | _], Composite.flatten_list([out])) and not Trace.open?() do
        Nx.with_default_backend({Backend, device: Tensors.device(arguments)}, fn ->
          amend(block, result, unnamed(hd(arguments)), &default.(block, &1))
        end)
      else
        result
      end
    end

    # It may be the covariance of `Nx.Random.multivariate_normal`, which can be singular.
    defp amend(%Cholesky{}, %{type: {kind, _}} = factor, matrices, _algorithm) when kind != :c do
      Tensors.wait(factor)
      factor
    rescue
      RuntimeError -> %{factor | data: Covariance.factor(matrices).data}
    end

    # `Nx.Defn.grad` may combine the factors with those of Nx's own algorithm. So where they are not
    # unique, they must make its choices. Rounding decides between equal pivots.
    defp amend(%LU{}, ours, matrices, algorithm), do: as(compiled(algorithm, [matrices]), ours)

    defp amend(%Eigh{}, ours, matrices, algorithm),
      do: align(&Alignment.eigh/2, ours, compiled(algorithm, [matrices]))

    defp amend(%QR{}, ours, matrices, algorithm),
      do: align(&Alignment.qr/2, ours, compiled(algorithm, [shortened(matrices, ours)]))

    # The blocks within it must come here too. If it fails, so does any gradient.
    defp amend(%SVD{}, ours, matrices, algorithm) do
      theirs = Nx.Defn.jit_apply(algorithm, [matrices], compiler: Evaluator, on_conflict: :force)
      Tensors.wait(elem(theirs, 1))
      align(&Alignment.svd/2, ours, theirs)
    rescue
      RuntimeError -> ours
    end

    defp amend(_block, result, _argument, _algorithm), do: result

    # Nx makes a square Q however tall the matrix is. A reduced QR needs only its R, and that stays
    # the same if the rows below the square are replaced by their own R.
    defp shortened(matrices, {q, _r}) do
      {rows, columns} = {Nx.axis_size(q, -2), Nx.axis_size(q, -1)}

      if rows > 2 * columns do
        {square, below} = Nx.split(matrices, columns, axis: -2)
        Nx.concatenate([square, elem(Nx.LinAlg.qr(below), 1)], axis: -2)
      else
        matrices
      end
    end

    defp align(function, ours, theirs),
      do: as(compiled(function, Enum.map([ours, theirs], &unnamed/1)), ours)

    defp compiled(function, arguments),
      do: Nx.Defn.jit_apply(function, arguments, compiler: Offhand.Compiler, on_conflict: :force)

    defp unnamed(tensors) do
      Composite.traverse(tensors, fn tensor ->
        plain = Nx.devectorize(tensor)
        Nx.rename(plain, List.duplicate(nil, Nx.rank(plain)))
      end)
    end

    defp as(factors, outs) do
      [factors, outs]
      |> Enum.map(&Tuple.to_list/1)
      |> Enum.zip_with(fn [factor, out] -> %{out | data: Nx.as_type(factor, out.type).data} end)
      |> List.to_tuple()
    end
  end
end
