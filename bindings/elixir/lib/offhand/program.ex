defmodule Offhand.Program do
  @moduledoc false
  # A function of arrays that the core has recorded. This is `Offhand.Compiler` without Nx.
  #
  # A NIF cannot call back, so a program is cut into stages where it needs Elixir. A stage is one
  # recorded function and then one step here: a call, or a loop or branch with a call inside.

  alias Offhand.{Array, Expression, Native}
  alias Offhand.Program.Trace

  @enforce_keys [:used, :parameters, :stages, :device, :bytes]
  defstruct @enforce_keys

  @typedoc "`used` has the positions of the parameters that it reads, and `bytes` counts its constants."
  @type t :: %__MODULE__{
          used: [non_neg_integer],
          parameters: [Trace.symbol()],
          stages: [map],
          device: String.t(),
          bytes: non_neg_integer
        }

  @typedoc "An array on any device, the bytes of its elements, or a constant that fills it."
  @type argument :: Array.t() | binary | Expression.constant()

  @doc "Calls `function` once. It may use `Offhand.Array`, and the control flow of `Offhand.Program.Trace`."
  @spec compile([Trace.model()], String.t(), Trace.arrays_to_arrays()) :: t
  def compile(models, device, function) do
    {block, models, bytes} = Trace.run(models, device, function)
    read = MapSet.new(Trace.captures(%{block | parameters: []}))

    {parameters, used} =
      block.parameters |> Enum.with_index() |> Enum.filter(&(elem(&1, 0) in read)) |> Enum.unzip()

    stages = stages(block, {device, models})
    %__MODULE__{used: used, parameters: parameters, stages: stages, device: device, bytes: bytes}
  end

  @doc "Takes an argument for each position of `used`. The functions of the host get `context`."
  @spec run(t, [argument], term) :: [Array.t()]
  def run(%__MODULE__{} = program, arguments, context \\ nil) do
    state = %{values: %{}, done: %{}, context: context}
    program.stages |> run_stages(define(state, program.parameters, arguments)) |> elem(0)
  end

  ## Compiling

  # From the last to the first, so that what later stages read is known.
  defp stages(%{instructions: instructions, outputs: outputs}, target) do
    {last, earlier} = last_run(Enum.reverse(instructions))
    stage = Map.put(record(last, outputs, target), :step, nil)
    stages(earlier, [stage], MapSet.new(stage.inputs), target)
  end

  defp stages([], later, _read, _target), do: later

  defp stages([step | reversed], later, read, target) do
    {run, earlier} = last_run(reversed)
    read = Enum.into(step.reads -- step.inputs, read)
    kept = for %{results: results} <- run, symbol <- results, symbol in read, do: symbol
    stage = record(run, kept ++ step.inputs, target)
    step = %{does: step(step.does, target), results: step.results, key: step.key}
    dead = Enum.reject(stage.inputs, &(&1 in read))
    stage = Map.merge(stage, %{step: step, kept: kept, dead: dead})
    stages(earlier, [stage | later], Enum.into(stage.inputs, read), target)
  end

  defp last_run(reversed) do
    {run, earlier} = Enum.split_while(reversed, &(not &1.host?))
    {Enum.reverse(run), earlier}
  end

  defp step({:host, function}, _target), do: {:host, function}
  defp step({:either, yes, no}, target), do: {:either, stages(yes, target), stages(no, target)}

  defp step({:while, condition, body}, target) do
    staged = &{&1.parameters, stages(&1, target)}
    {:while, if(is_integer(condition), do: condition, else: staged.(condition)), staged.(body)}
  end

  defp record(_instructions, [], _target), do: %{function: nil, inputs: []}

  defp record(instructions, outputs, {device, models}) do
    block = %{parameters: [], instructions: instructions, outputs: outputs}
    inputs = Trace.captures(block)
    arguments = [device, Enum.map(inputs, &models[&1]), encode(%{block | parameters: inputs})]
    replay = if Enum.any?(instructions, & &1.loops?), do: :replay_loops, else: :replay
    %{function: {replay, Native.call_now(:compile, arguments)}, inputs: inputs}
  end

  # As c_src/functions.hpp describes.
  defp encode(%{parameters: parameters, instructions: instructions, outputs: outputs}),
    do: {parameters, Enum.map(instructions, &{encode(&1), &1.results}), outputs}

  defp encode(%{does: {:call, _, _} = call}), do: call
  defp encode(count) when is_integer(count), do: count

  defp encode(%{does: {:while, condition, body}, inputs: state}),
    do: {:while, encode(condition), encode(body), state}

  defp encode(%{does: {:either, yes, no}, reads: [condition | captures]}) do
    captures = Enum.uniq(captures)
    [yes, no] = for side <- [yes, no], do: encode(%{side | parameters: captures})
    {:either, yes, no, [condition | captures]}
  end

  ## Running

  defp run_stages([%{step: nil} = last], state), do: {replay(last, state), state.done}

  defp run_stages([%{step: %{key: key} = step} = stage | later], state) do
    {kept, inputs} = Enum.split(replay(stage, state), length(stage.kept))
    state = define(%{state | values: Map.drop(state.values, stage.dead)}, stage.kept, kept)

    {results, done} =
      case state.done do
        %{^key => results} -> {results, state.done}
        _ -> run_step(step.does, inputs, state)
      end

    done = if key == nil, do: done, else: Map.put(done, key, results)
    run_stages(later, define(%{state | done: done}, step.results, results))
  end

  defp replay(%{function: nil}, _state), do: []

  defp replay(%{function: {replay, function}, inputs: inputs}, %{values: values}),
    do: Native.call_now(replay, [function, Enum.map(inputs, &Map.fetch!(values, &1))])

  defp run_step({:host, function}, arrays, state),
    do: {function.(arrays, state.context), state.done}

  defp run_step({:either, yes, no}, [condition], state),
    do: run_stages(if(true?(condition), do: yes, else: no), state)

  defp run_step({:while, 0, _body}, arrays, state), do: {arrays, state.done}

  defp run_step({:while, count, body}, arrays, state) when is_integer(count),
    do: run_step({:while, count - 1, body}, run_block(body, arrays, state), state)

  defp run_step({:while, condition, body} = loop, arrays, state) do
    if true?(hd(run_block(condition, arrays, state))),
      do: run_step(loop, run_block(body, arrays, state), state),
      else: {arrays, state.done}
  end

  defp run_block({parameters, stages}, arrays, state),
    do: stages |> run_stages(define(state, parameters, arrays)) |> elem(0)

  defp true?(array), do: Native.call_now(:to_binary, [array]) != <<0>>

  defp define(state, symbols, values),
    do: %{state | values: Map.merge(state.values, Map.new(Enum.zip(symbols, values)))}
end
