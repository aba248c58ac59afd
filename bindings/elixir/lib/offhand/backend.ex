if Code.ensure_loaded?(Nx) do
  defmodule Offhand.Backend do
    @moduledoc """
    An `Nx.Backend` whose tensors stay on a GPU, or on the CPU where there is none.

        config :nx, default_backend: Offhand.Backend

    Its only option is `:device`: `{Offhand.Backend, device: "cuda:1"}`. Operations are recorded,
    and run fused when a result is needed, in plain Nx code and under `defn` alike.

        iex> x = Nx.tensor([1.0, 2.0, 3.0], backend: {Offhand.Backend, device: "cpu"})
        iex> x |> Nx.multiply(x) |> Nx.add(1) |> Nx.sum() |> Nx.to_number()
        17.0
    """

    @behaviour Nx.Backend

    import Offhand.Backend.Tensors

    alias Offhand.{Array, Caller, Expression, Fold, Indexing, Layout, Maths, Native, Ordering}
    alias Offhand.{Products, Storage, Windows}
    alias Offhand.Backend.{Evaluated, Reducer, Science}

    @typedoc false
    @type t :: %__MODULE__{held: Expression.t(), device: String.t() | nil}

    @doc false
    defstruct [:held, :device]

    ## Making and moving

    @impl true
    def init(options), do: if(device = chosen_device(options), do: [device: device], else: [])

    # Nx passes a function's own `:backend` option on without calling `init/1`.
    defp chosen_device(options) do
      device = Keyword.validate!(options, [:device])[:device]
      if device != nil, do: Native.device_name(device)
    end

    @impl true
    def constant(out, number, options) do
      scalar = Nx.BinaryBackend.constant(%{out | shape: {}, vectorized_axes: []}, number, [])
      holding(held(scalar, nil), out, chosen_device(options))
    end

    @impl true
    def from_binary(out, binary, options) do
      device = chosen_device(options)
      holding(upload(binary, out, device), out, device)
    end

    @impl true
    def iota(out, nil, options) do
      device = chosen_device(options)
      result(Native.call(:index, [Storage.computed_as(out.type), out.shape, device]), out, device)
    end

    def iota(out, axis, options) do
      device = chosen_device(options)
      result(Layout.coordinate(Tuple.to_list(out.shape), axis, device), out, device)
    end

    @impl true
    def eye(out, options) do
      device = chosen_device(options)
      [rows, columns] = Enum.take(Tuple.to_list(out.shape), -2)
      type = Storage.computed_as(out.type)
      result(Native.call(:eye, [type, rows, columns, 0, device]), out, device)
    end

    @impl true
    def to_binary(%{data: %{held: {:number, _, bytes}}} = tensor, 1) do
      Storage.pack(bytes, tensor.type)
    end

    def to_binary(tensor, limit) do
      array = array(tensor)
      size = Tuple.product(array.shape)
      wanted = if limit < size, do: Layout.slice(Layout.reshape(array, [size]), [{0, limit, 1}])
      Storage.pack(Array.to_binary(wanted || array), tensor.type)
    end

    @impl true
    def inspect(tensor, %{limit: limit} = options) do
      binary = Nx.to_binary(tensor, if(limit == :infinity, do: [], else: [limit: limit + 1]))
      # Nx cannot print integers that are narrower than a byte.
      type = if Nx.Type.integer?(tensor.type), do: Storage.held_as(tensor.type), else: tensor.type
      Nx.Backend.inspect(%{tensor | type: type}, Storage.unpack(binary, tensor.type), options)
    end

    @impl true
    def to_batched(out, tensor, options) do
      array = array(tensor)
      {size, total} = {elem(out.shape, 0), elem(tensor.shape, 0)}

      count =
        if options[:leftover] == :repeat, do: div(total + size - 1, size), else: div(total, size)

      Stream.map(0..(count - 1)//1, fn batch ->
        stop = (batch + 1) * size
        rows = Layout.slice(array, [{stop - size, stop, 1}])
        rest = if stop > total, do: Layout.slice(array, [{0, stop - total, 1}])
        rows = if rest, do: Native.call(:concat, [[rows, rest]]), else: rows
        holding(rows, out, array.device)
      end)
    end

    @impl true
    def backend_deallocate(%{data: %{held: %Array{} = array}}), do: Array.deallocate(array)
    def backend_deallocate(_constant), do: :ok

    @impl true
    def backend_copy(tensor, Nx.Tensor, _options), do: backend_copy(tensor, Nx.BinaryBackend, [])

    def backend_copy(%{data: %{held: %Array{} = array}} = tensor, __MODULE__, options) do
      copy = Native.call(:to, [array, chosen_device(options) || Offhand.default_device()])
      # Until it is stored, it would keep the original's memory in use.
      Native.call(:eval, [[copy]])
      holding(copy, tensor, copy.device)
    end

    def backend_copy(tensor, __MODULE__, options),
      do: holding(tensor.data.held, tensor, chosen_device(options))

    def backend_copy(tensor, backend, options) do
      backend.from_binary(tensor, Nx.to_binary(tensor), options)
    end

    @impl true
    def backend_transfer(tensor, backend, options) do
      if backend == __MODULE__ and
           device([tensor]) == (chosen_device(options) || Offhand.default_device()) do
        tensor
      else
        copy = backend_copy(tensor, backend, options)
        backend_deallocate(tensor)
        copy
      end
    end

    @impl true
    def from_pointer(_pointer, _type, _shape, _backend_options, _options) do
      raise ArgumentError, "Offhand.Backend does not take pointers"
    end

    @impl true
    def to_pointer(_tensor, _options),
      do: raise(ArgumentError, "Offhand.Backend gives no pointers")

    ## Elementwise

    for name <- ~w(add subtract multiply pow remainder divide atan2 min max quotient bitwise_and
                   bitwise_or bitwise_xor left_shift right_shift)a do
      @impl true
      def unquote(name)(out, left, right),
        do: elementwise(unquote(name), out, out.type, [left, right])
    end

    for name <- ~w(equal not_equal greater less greater_equal less_equal logical_and logical_or
                   logical_xor)a do
      @impl true
      def unquote(name)(out, left, right) do
        elementwise(unquote(name), out, Nx.Type.merge(left.type, right.type), [left, right])
      end
    end

    for name <-
          ~w(exp expm1 log1p sigmoid cos sin tan cosh sinh tanh acos asin atan acosh asinh
                   atanh sqrt rsqrt cbrt erf erfc erf_inv bitwise_not ceil conjugate floor negate
                   round sign count_leading_zeros population_count)a do
      @impl true
      def unquote(name)(out, tensor), do: elementwise(unquote(name), out, out.type, [tensor])
    end

    for name <- ~w(abs real imag is_nan is_infinity)a do
      @impl true
      def unquote(name)(out, tensor), do: elementwise(unquote(name), out, tensor.type, [tensor])
    end

    @impl true
    def log(out, tensor), do: elementwise(:log, out, rounded_once(out.type, tensor), [tensor])

    # On the CPU logarithms and sums are taken in 64 bits, as on `Nx.BinaryBackend`, so that
    # `Nx.Random` gives the same bits. Most GPUs would be far slower for it.
    defp rounded_once({:f, 32} = type, tensor),
      do: if(on_cpu?([tensor]), do: {:f, 64}, else: type)

    defp rounded_once(type, _tensor), do: type

    @impl true
    def clip(out, tensor, low, high), do: elementwise(:clip, out, out.type, [tensor, low, high])

    defp elementwise(name, out, type, tensors) do
      device = device(tensors)
      name |> Maths.compute(type, Enum.map(tensors, &value(&1, device))) |> result(out, device)
    end

    @impl true
    def select(out, condition, yes, no) do
      device = device([condition, yes, no])

      test = value(condition, device)
      chosen = &holding(distinct(held_as(&1, out.type, device), &1), out, device)

      # The gradient of a `while` selects its counters and all its state by a counter.
      case Expression.integer(test) do
        nil ->
          test
          |> Expression.where(held_as(yes, out.type, device), held_as(no, out.type, device))
          |> holding(out, device)

        0 ->
          chosen.(no)

        _ ->
          chosen.(yes)
      end
    end

    @impl true
    def as_type(out, tensor) do
      device = device([tensor])
      holding(distinct(held_as(tensor, out.type, device), tensor), out, device)
    end

    @impl true
    def bitcast(%{type: {_, bits}} = out, tensor) when bits < 8, do: as_type(out, tensor)

    def bitcast(out, tensor) do
      bits = Expression.step(:bitcast, Storage.held_as(out.type), [tensor.data.held])
      holding(bits, out, device([tensor]))
    end

    ## Views

    @impl true
    def reshape(out, tensor), do: view(out, tensor, &Layout.reshape(&1, Tuple.to_list(out.shape)))

    @impl true
    def squeeze(out, tensor, _axes), do: reshape(out, tensor)

    @impl true
    def transpose(out, tensor, axes), do: view(out, tensor, &Layout.permute(&1, axes))

    @impl true
    def reverse(out, tensor, axes), do: view(out, tensor, &Layout.flip(&1, axes))

    @impl true
    def broadcast(out, tensor, shape, axes) do
      given = Map.new(Enum.zip(axes, Tuple.to_list(tensor.shape)))
      extents = for axis <- Layout.span(0, tuple_size(shape)), do: Map.get(given, axis, 1)
      view(out, tensor, &Layout.reshape(&1, extents))
    end

    defp view(out, %{data: %{held: %Array{} = array}} = tensor, arrange) do
      viewed = Layout.broadcast(arrange.(array), Tuple.to_list(out.shape))
      holding(distinct(viewed, tensor), out, array.device)
    end

    defp view(out, %{data: uniform}, _arrange), do: holding(uniform.held, out, uniform.device)

    # Deallocating a result must leave its argument alone.
    defp distinct(%Array{} = array, %{data: %{held: array}}), do: Layout.slice(array, [])
    defp distinct(expression, _tensor), do: expression

    ## Rearranging

    @impl true
    def pad(out, tensor, filler, padding) do
      device = device([tensor, filler])

      padded =
        Layout.pad(part(tensor, out, device), closed(held_as(filler, out.type, device)), padding)

      holding(distinct(padded, tensor), out, device)
    end

    for {name, joining} <- [concatenate: :concat, stack: :stack] do
      @impl true
      def unquote(name)(out, tensors, axis) do
        device = device(tensors)
        parts = Enum.map(tensors, &part(&1, out, device))
        holding(Native.call(unquote(joining), [parts, axis]), out, device)
      end
    end

    @impl true
    def slice(out, tensor, starts, lengths, strides) do
      device = device([tensor | starts])
      starts = starts(starts, device)
      known = Enum.map(starts, &Expression.integer/1)

      if is_struct(tensor.data, Nx.BinaryBackend) and nil not in known do
        # A `while` over one of a `defn`'s own constants need not upload it on each round.
        sliced = Nx.BinaryBackend.slice(out, tensor, known, lengths, strides)
        holding(held(sliced, device), out, device)
      else
        holding(Indexing.slice(part(tensor, out, device), starts, lengths, strides), out, device)
      end
    end

    @impl true
    def put_slice(out, tensor, starts, slice) do
      device = device([tensor, slice | starts])

      Indexing.put_slice(
        part(tensor, out, device),
        starts(starts, device),
        part(slice, out, device)
      )
      |> holding(out, device)
    end

    defp starts(starts, device) do
      for start <- starts do
        if is_integer(start), do: Expression.constant(start), else: closed(held(start, device))
      end
    end

    @impl true
    def gather(out, tensor, indices, options) do
      caller = Caller.find("Nx.gather/3")
      pick(out, tensor, indices, &Indexing.gather(&1, &2, options[:axes], caller))
    end

    defp pick(out, tensor, indices, load) do
      device = device([tensor, indices])
      holding(load.(part(tensor, out, device), values(indices, device)), out, device)
    end

    @impl true
    def indexed_put(out, tensor, indices, updates, options) do
      written = scatter(:put, [tensor, indices, updates], options[:axes], &part(&1, out, &2))
      holding(written, out, written.device)
    end

    @impl true
    def indexed_add(out, tensor, indices, updates, options) do
      written = scatter(:add, [tensor, indices, updates], options[:axes], &operand(&1, out, &2))
      result(written, out, written.device)
    end

    defp scatter(how, [tensor, indices, updates] = tensors, axes, to_array) do
      device = device(tensors)
      [target, updates] = Enum.map([tensor, updates], &to_array.(&1, device))
      caller = Caller.find("Nx.indexed_#{how}/4")
      Indexing.scatter(target, how, values(indices, device), updates, axes, caller)
    end

    ## Reductions

    for {name, kind} <- [product: :prod, reduce_max: :max, reduce_min: :min] do
      @impl true
      def unquote(name)(out, tensor, options) do
        aggregate(out, tensor, unquote(kind), options, Storage.computed_as(out.type))
      end
    end

    @impl true
    def sum(out, tensor, options) do
      aggregate(out, tensor, :sum, options, Storage.computed_as(rounded_once(out.type, tensor)))
    end

    @impl true
    def all(out, tensor, options), do: aggregate(out, tensor, :all, options, {:pred, 8})

    @impl true
    def any(out, tensor, options), do: aggregate(out, tensor, :any, options, {:pred, 8})

    defp aggregate(out, tensor, kind, options, type) do
      array = values(tensor, device([tensor]))

      Fold.reduce(array, kind, options[:axes] || Layout.axes(array), type)
      |> Layout.reshape(Tuple.to_list(out.shape))
      |> result(out, array.device)
    end

    for {name, extreme} <- [argmax: :max, argmin: :min] do
      @impl true
      def unquote(name)(out, tensor, options) do
        array = values(tensor, device([tensor]))
        axes = if options[:axis], do: [options[:axis]], else: Layout.axes(array)

        Ordering.locate(array, unquote(extreme), axes, options[:tie_break])
        |> Expression.run(nil)
        |> Layout.reshape(Tuple.to_list(out.shape))
        |> result(out, array.device)
      end
    end

    for name <- [:sort, :argsort] do
      @impl true
      def unquote(name)(out, tensor, options) do
        array = values(tensor, device([tensor]))

        result(
          Ordering.unquote(name)(array, options[:axis], options[:direction]),
          out,
          array.device
        )
      end
    end

    @impl true
    def reduce(out, tensor, initial, options, fun) do
      device = device([tensor, initial])
      array = array(held(tensor, device), tensor, device)
      initial = closed(held_as(initial, out.type, device))
      Reducer.reduce(out, array, tensor.type, options[:axes] || Layout.axes(array), initial, fun)
    end

    ## Windows and products

    for {name, kind} <- [
          window_sum: :sum,
          window_product: :prod,
          window_max: :max,
          window_min: :min
        ] do
      @impl true
      def unquote(name)(out, tensor, window, options) do
        array = operand(tensor, out, device([tensor]))
        filler = identity(unquote(kind), array.type, out.type)
        {windows, within} = Windows.padded(array, filler, window, options)

        result(Fold.reduce(windows, unquote(kind), within, array.type), out, array.device)
      end
    end

    @impl true
    def window_reduce(out, tensor, initial, window, options, fun) do
      device = device([tensor, initial])
      initial = closed(held_as(initial, out.type, device))
      {windows, within} = Windows.padded(part(tensor, out, device), initial, window, options)
      Reducer.reduce(out, windows, out.type, within, initial, fun)
    end

    for {name, extreme} <- [window_scatter_max: :max, window_scatter_min: :min] do
      @impl true
      def unquote(name)(out, tensor, source, initial, window, options) do
        device = device([tensor, source, initial])
        array = operand(tensor, tensor, device)
        filler = identity(unquote(extreme), array.type, tensor.type)
        source = operand(source, out, device)
        sums = Windows.scatter(array, unquote(extreme), filler, source, window, options)

        result(
          Expression.step(:add, [sums, Expression.cast(value(initial, device), sums.type)]),
          out,
          device
        )
      end
    end

    # In the core's `type`, for values of Nx's type `of`.
    defp identity(:sum, type, _of), do: Expression.cast(Expression.constant(0), type)
    defp identity(:prod, type, _of), do: Expression.cast(Expression.constant(1), type)
    defp identity(extreme, {:f, _} = type, of) when of != type, do: identity(extreme, type, type)
    defp identity(:max, _type, of), do: constant(Nx.Type.min_binary(of), of)
    defp identity(:min, _type, of), do: constant(Nx.Type.max_binary(of), of)

    @impl true
    def dot(out, left, left_summed, left_batch, right, right_summed, right_batch) do
      {left, right} = factors(out, left, right)

      Native.call(:tensordot, [left, right, left_summed, right_summed, left_batch, right_batch])
      |> result(out, left.device)
    end

    @impl true
    def conv(out, tensor, kernel, options) do
      {input, kernel} = factors(out, tensor, kernel)
      result(Products.convolve(input, kernel, options), out, input.device)
    end

    # The core multiplies 16-bit floats as they are, and still sums in 32 bits.
    defp factors(%{type: {_, 16} = type} = out, %{type: type} = left, %{type: type} = right) do
      device = device([left, right])
      {part(left, out, device), part(right, out, device)}
    end

    defp factors(out, left, right) do
      device = device([left, right])
      {operand(left, out, device), operand(right, out, device)}
    end

    ## Blocks, linear algebra and FFTs

    @scans %{
      Nx.Block.CumulativeSum => :cumulative_sum,
      Nx.Block.CumulativeProduct => :cumulative_prod,
      Nx.Block.CumulativeMin => :cumulative_min,
      Nx.Block.CumulativeMax => :cumulative_max
    }

    @science Science.blocks()

    @impl true
    def block(%scan{axis: axis, reverse: reverse?}, out, [tensor], _default)
        when is_map_key(@scans, scan) do
      flipped = if reverse?, do: [axis], else: []
      array = Layout.flip(operand(tensor, out, device([tensor])), flipped)

      type =
        if scan in [Nx.Block.CumulativeSum, Nx.Block.CumulativeProduct],
          do: [false, array.type],
          else: []

      result(
        Layout.flip(Native.call(@scans[scan], [array, axis | type]), flipped),
        out,
        array.device
      )
    end

    def block(%Nx.Block.Take{axis: axis}, out, [tensor, indices], _default) do
      caller = Caller.find("Nx.take/3")
      pick(out, tensor, indices, &Indexing.take(&1, &2, axis, caller))
    end

    def block(%Nx.Block.TakeAlongAxis{axis: axis}, out, [tensor, indices], _default) do
      caller = Caller.find("Nx.take_along_axis/3")
      pick(out, tensor, indices, &Indexing.take_along_axis(&1, &2, axis, caller))
    end

    def block(%Nx.Block.TopK{k: k}, {of_values, of_indices}, [tensor], _default) do
      array = values(tensor, device([tensor]))
      [best, positions] = Ordering.top_k(array, k)
      {result(best, of_values, array.device), result(positions, of_indices, array.device)}
    end

    def block(%kind{} = block, out, arguments, default) when kind in @science,
      do: Evaluated.block(block, out, arguments, default)

    def block(block, _out, arguments, default) do
      Nx.with_default_backend({__MODULE__, device: device(arguments)}, fn ->
        apply(default, [block | arguments])
      end)
    end

    @impl true
    defdelegate triangular_solve(out, a, b, options), to: Science

    for name <- [:fft, :ifft] do
      @impl true
      def unquote(name)(out, tensor, options) do
        Science.fourier(unquote(name), out, tensor, options)
      end
    end

    ## Arguments as arrays

    # To be moved into `out`.
    defp part(tensor, out, device), do: array(held_as(tensor, out.type, device), tensor, device)

    # To compute `out` from.
    defp operand(tensor, out, device) do
      array(Expression.cast(value(tensor, device), Storage.computed_as(out.type)), tensor, device)
    end

    # To be compared or counted with.
    defp values(tensor, device), do: array(value(tensor, device), tensor, device)
  end
end
