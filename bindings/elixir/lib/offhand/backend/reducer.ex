if Code.ensure_loaded?(Nx) do
  defmodule Offhand.Backend.Reducer do
    @moduledoc false
    # `Nx.reduce/4` and `Nx.window_reduce/5`.

    alias Offhand.{Array, Expression, Fold, Layout, Native, Storage}
    alias Offhand.Backend.Tensors

    @doc "Folds `axes` of an array that holds elements of Nx's `type`."
    @spec reduce(Nx.Tensor.t(), Array.t(), Nx.Type.t(), [non_neg_integer], Expression.t(), fun) ::
            Nx.Tensor.t()
    def reduce(out, array, type, axes, initial, fun) do
      combine = fn element, accumulator ->
        fun.(scalar(element, type, array.device), scalar(accumulator, out.type, array.device))
        |> to_scalar!()
        |> Tensors.held_as(out.type, array.device)
      end

      folded =
        case trace(combine, array.type, Storage.held_as(out.type)) do
          nil -> one_by_one(array, axes, initial, combine)
          body -> Fold.fold(array, axes, initial, body)
        end

      Tensors.holding(Layout.reshape(folded, Tuple.to_list(out.shape)), out, array.device)
    end

    defp trace(combine, element, accumulator) do
      combine.({:placeholder, element, :element}, {:placeholder, accumulator, :accumulator})
    catch
      {Tensors, :untraceable} -> nil
    end

    # A function that reads its arguments, as `if` does, has to be called for each element.
    defp one_by_one(array, axes, initial, combine) do
      count = Enum.product(Layout.extents(array, axes))
      rows = div(Tuple.product(array.shape), count)
      order = (Layout.axes(array) -- axes) ++ Enum.sort(axes)
      table = array |> Layout.permute(order) |> Layout.reshape([rows, count])

      results =
        for row <- 0..(rows - 1) do
          0..(count - 1)
          |> Stream.map(
            &Layout.reshape(Layout.slice(table, [{row, row + 1, 1}, {&1, &1 + 1, 1}]), [])
          )
          |> Enum.reduce(initial, combine)
          |> Expression.run(array.device)
        end

      Native.call(:stack, [results])
    end

    defp scalar(held, type, device) do
      Tensors.holding(held, %Nx.Tensor{shape: {}, names: [], type: type}, device)
    end

    defp to_scalar!(returned) do
      case Nx.to_tensor(returned) do
        %{shape: {}} = tensor ->
          tensor

        %{shape: shape} ->
          raise ArgumentError, "a reducer must return a scalar, got shape #{inspect(shape)}"
      end
    end
  end
end
