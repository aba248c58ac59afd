if Code.ensure_loaded?(Nx) do
  defmodule Offhand.Backend.Tensors do
    @moduledoc false
    # Nx's tensors as expressions and arrays, and back. Nx hands a back end the tensors of
    # `Nx.BinaryBackend` too, whenever they meet its own.

    alias Offhand.{Array, Backend, Expression, Layout, Native, Storage}

    @type tensor :: Nx.Tensor.t()
    @type device :: String.t() | nil

    @doc "Where these meet: with the first array, else where a constant was asked to be."
    @spec device([term]) :: device
    def device(tensors) do
      ours = for %Nx.Tensor{data: %{__struct__: Backend} = data} <- tensors, do: data

      Enum.find_value(ours, &(is_struct(&1.held, Array) && &1.held.device)) ||
        Enum.find_value(ours, & &1.device)
    end

    @spec on_cpu?([tensor]) :: boolean
    def on_cpu?(tensors), do: (device(tensors) || Offhand.default_device()) == "cpu"

    @doc "The tensor's elements as `Offhand.Storage` holds them. A constant stands for any shape."
    @spec held(tensor, device) :: Expression.t()
    def held(%{data: %{__struct__: Backend, held: held}, type: type}, _device) do
      # After `grad` through a loop, Nx's evaluator calls a wider cotangent an `f32`.
      if type == {:f, 32} and match?(%Array{type: {_, bits}} when bits > 32, held),
        do: Expression.run(Expression.cast(held, type), nil),
        else: held
    end

    def held(%{type: type} = tensor, device) do
      bits = Nx.to_binary(tensor)
      if Nx.flat_size(tensor) == 1, do: constant(bits, type), else: upload(bits, tensor, device)
    end

    @spec constant(bitstring, Nx.Type.t()) :: Expression.constant()
    def constant(bits, type), do: {:number, Storage.held_as(type), Storage.unpack(bits, type)}

    @spec upload(bitstring, tensor, device) :: Array.t()
    def upload(bits, %{type: type} = tensor, device) do
      shape = List.to_tuple(extents(tensor))
      Array.from_binary(Storage.unpack(bits, type), Storage.held_as(type), shape, device: device)
    end

    @doc "Its elements as numbers of one of the core's types."
    @spec value(tensor, device) :: Expression.t()
    def value(tensor, device), do: Storage.decode(held(tensor, device), tensor.type)

    @doc "Its elements as a tensor of `type` would hold them."
    @spec held_as(tensor, Nx.Type.t(), device) :: Expression.t()
    def held_as(%{type: type} = tensor, type, device), do: held(tensor, device)
    def held_as(tensor, type, device), do: Storage.encode(value(tensor, device), type)

    @doc "An expression as an array of the tensor's shape."
    @spec array(Expression.t(), tensor, device) :: Array.t()
    def array(expression, tensor, device) do
      expression |> closed() |> Expression.run(device) |> Layout.broadcast(extents(tensor))
    end

    @spec array(tensor) :: Array.t()
    def array(tensor), do: array(held(tensor, nil), tensor, device([tensor]))

    @doc "Raises any fault that it depends on, by a read of none of its elements."
    @spec wait(tensor) :: :ok
    def wait(tensor) do
      <<>> = Native.call(:to_binary, [Layout.slice(array(tensor), [{0, 0, 1}])])
      :ok
    end

    @doc "Ends the tracing of a reducer that does more than elementwise work on scalars."
    @spec closed(Expression.t()) :: Expression.t()
    def closed(expression) do
      if Expression.open?(expression), do: throw({__MODULE__, :untraceable}), else: expression
    end

    @doc "The tensor `out`, holding this."
    @spec holding(Expression.t(), tensor, device) :: tensor
    def holding(expression, out, device) do
      stays? =
        match?({:number, _, _}, expression) or (out.shape == {} and Expression.open?(expression))

      held = if stays?, do: expression, else: array(expression, out, device)
      %{out | data: %{__struct__: Backend, held: held, device: device}}
    end

    @doc "The tensor `out`, with this value."
    @spec result(Expression.t(), tensor, device) :: tensor
    def result(value, out, device), do: holding(Storage.encode(value, out.type), out, device)

    defp extents(tensor),
      do: Keyword.values(tensor.vectorized_axes) ++ Tuple.to_list(tensor.shape)
  end
end
