if Code.ensure_loaded?(Nx) do
  defmodule Offhand.Backend.Science do
    @moduledoc false
    # `Nx.LinAlg` and the FFTs: the type that each is computed in, and its results as tensors.

    import Offhand.Backend.Tensors

    alias Nx.Block
    alias Nx.Block.LinAlg.{Cholesky, Determinant, Eigh, LU, QR, Solve, SVD}
    alias Offhand.{Caller, Expression, Fourier, LinAlg, Storage}
    alias Offhand.Program.Trace

    @type tensor :: Nx.Tensor.t()

    @transforms %{
      Block.FFT2 => :fft,
      Block.IFFT2 => :ifft,
      Block.RFFT => :rfft,
      Block.IRFFT => :irfft
    }

    # Up to this many elements, 64 bits cost the CPU less than the call does.
    @small 4096

    @spec blocks() :: [module]
    def blocks, do: [Cholesky, Determinant, Eigh, LU, QR, Solve, SVD | Map.keys(@transforms)]

    @spec block(struct, tensor | tuple, [tensor]) :: tensor | tuple
    def block(%kind{} = block, out, [tensor]) when is_map_key(@transforms, kind),
      do: fourier(@transforms[kind], out, tensor, Map.to_list(block))

    def block(%Cholesky{}, out, [tensor]) do
      caller = Caller.find()
      compute(out, [tensor], &LinAlg.cholesky(&1, caller))
    end

    def block(%Solve{}, out, [a, b]) do
      caller = Caller.find()
      solved(compute(out, [a, b], &LinAlg.solve(&1, &2, caller)))
    end

    def block(%Eigh{}, out, [tensor]) do
      caller = Caller.find()
      compute(out, [tensor], &LinAlg.eigh(&1, caller))
    end

    def block(%SVD{full_matrices?: full?}, out, [tensor]) do
      caller = Caller.find()
      compute(out, [tensor], &LinAlg.svd(&1, !!full?, caller))
    end

    def block(%QR{mode: mode}, out, [tensor]), do: compute(out, [tensor], &LinAlg.qr(&1, mode))
    def block(%LU{}, out, [tensor]), do: compute(out, [tensor], &LinAlg.lu/1)

    def block(%Determinant{}, out, [tensor]) do
      exact? = Nx.Type.integer?(tensor.type) and Nx.axis_size(tensor, -1) in 2..3
      type = if exact?, do: {:s, 64}, else: floating([tensor])
      compute(out, [tensor], type, &LinAlg.determinant/1)
    end

    @spec triangular_solve(tensor, tensor, tensor, keyword) :: tensor
    def triangular_solve(out, a, b, options) do
      caller = Caller.find()
      solve = &LinAlg.triangular_solve(&1, &2, options, caller)
      solved(compute(out, [a, b], rounded_once([a, b]), solve))
    end

    # Nx documents an `ArgumentError` from the call, so this waits. A compiled function cannot.
    defp solved(solution) do
      unless Trace.open?(), do: wait(solution)
      solution
    rescue
      error in RuntimeError ->
        singular? = error.message =~ ~r/^solve\w*: the matrix is singular/
        nx_error = ArgumentError.exception("can't solve for singular matrix")
        reraise if(singular?, do: nx_error, else: error), __STACKTRACE__
    end

    @spec fourier(Fourier.kind(), tensor, tensor, keyword) :: tensor
    def fourier(kind, out, tensor, options) do
      lengths = options[:lengths] || [options[:length]]
      axes = options[:axes] || [options[:axis]]
      transform = &Fourier.transform(&1, kind, lengths, axes, options[:eps])
      compute(out, [tensor], rounded_once([tensor]), transform)
    end

    defp compute(out, tensors, function), do: compute(out, tensors, floating(tensors), function)

    defp compute(out, tensors, type, function) do
      device = device(tensors)

      arrays =
        for one <- tensors, do: array(Expression.cast(value(one, device), type), one, device)

      case apply(function, arrays) do
        results when is_list(results) ->
          results |> Enum.zip_with(Tuple.to_list(out), &result(&1, &2, device)) |> List.to_tuple()

        value ->
          result(value, out, device)
      end
    end

    defp floating(tensors) do
      type = tensors |> Enum.map(& &1.type) |> Enum.reduce(&Nx.Type.merge/2)
      Storage.computed_as(Nx.Type.to_floating(type))
    end

    # For what `Nx.BinaryBackend` computes in 64 bits, so that whole numbers and zeros come out exact.
    defp rounded_once(tensors) do
      type = floating(tensors)
      small? = Enum.all?(tensors, &(Nx.flat_size(&1) <= @small))

      cond do
        not (small? and on_cpu?(tensors)) -> type
        Nx.Type.complex?(type) -> {:c, 128}
        true -> {:f, 64}
      end
    end
  end
end
