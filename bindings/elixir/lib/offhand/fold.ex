defmodule Offhand.Fold do
  @moduledoc false
  # Reductions by the user's own function, which is traced into a kernel.

  import Offhand.Layout

  alias Offhand.{Array, Expression, Native}

  @reductions %{add: :sum, multiply: :prod, minimum: :min, maximum: :max}

  @doc """
  Folds `axes` from `initial`. `body` is made of the placeholders `:element` and `:accumulator`,
  and has the type of `initial`.
  """
  @spec fold(Array.t(), [non_neg_integer], Expression.t(), Expression.t()) :: Array.t()
  def fold(array, axes, initial, body) do
    if op = associative_operator(body) do
      total = reduce(array, @reductions[op], axes, Expression.type(body))
      Expression.run(Expression.step(op, [total, initial]), nil)
    else
      in_order(array, axes, Expression.run(initial, array.device), body)
    end
  end

  @doc "One of the core's reductions, in `type`."
  @spec reduce(Array.t(), atom, [non_neg_integer], Expression.type()) :: Array.t()
  def reduce(array, kind, axes, type) when kind in [:sum, :prod],
    do: Native.call(kind, [array, axes, false, type])

  def reduce(array, kind, axes, type),
    do: Native.call(kind, [Expression.run(Expression.cast(array, type), nil), axes])

  defp associative_operator(
         {:step, _, %{op: op, operands: [{:placeholder, _, x}, {:placeholder, _, y}]}}
       )
       when x != y and is_map_key(@reductions, op),
       do: op

  defp associative_operator(_body), do: nil

  # Nx asks for an associative function, but many are written that are not, and on its own back
  # end they work. One loop for each result gives the same answers.
  defp in_order(array, axes, initial, body) do
    kept = axes(array) -- axes
    extents = extents(array, kept)
    positions = for axis <- span(0, length(kept)), do: coordinate(extents, axis, array.device)
    table = permute(array, kept ++ Enum.sort(axes))
    Native.call(:fold, [Expression.program(body), table, positions, initial])
  end
end
