if Code.ensure_loaded?(Nx) do
  defmodule Offhand.Compiler.Decompositions do
    @moduledoc false
    # `Nx.Defn.grad` takes a decomposition's value from its block, but gives the derivative's rule an
    # inlined copy of Nx's own loops. That is slow, and wrong where the two choose other signs. So each
    # copy is found again, by value numbering against a fresh one, and replaced by the block.

    import Offhand.Compiler.Branches, only: [operands: 1]

    alias Nx.Block.LinAlg.{Cholesky, Eigh, LU, QR, SVD}
    alias Nx.Defn.{Composite, Expr}
    alias Nx.LinAlg
    alias Offhand.Compiler.Numbering

    @blocks [Cholesky, Eigh, LU, QR, SVD]
    @algorithms [LinAlg.BlockEigh, LinAlg.Cholesky, LinAlg.LU, LinAlg.QR, LinAlg.SVD]

    # What those call their batch's axis. The names only say where to look.
    @batches [:collapsed_axes, :vector]

    @doc "Whether it is one of Nx's algorithms that was called outright, and so is meant."
    @spec algorithm?(Nx.Tensor.t()) :: boolean
    def algorithm?(%{data: %{op: :metadata, args: [_, %{custom_grad: {_, rule}}]}}),
      do: elem(Function.info(rule, :module), 1) in @algorithms

    def algorithm?(_node), do: false

    @doc "By id, the nodes to replace in the scope that has these results. Nx must be tracing."
    @spec replacements([Nx.Tensor.t()]) :: %{term => Nx.Tensor.t()}
    def replacements(results) do
      {_, uses} = Enum.reduce(results, {%{}, []}, &visit/2)
      uses = Enum.reverse(uses)
      loops = for %{data: %{op: :while}} = node <- uses, batched?(node), do: node
      if loops == [], do: %{}, else: search(uses, Enum.uniq_by(loops, & &1.data.id))
    end

    # Each use of each node, operands first. A node's names may differ from use to use.
    defp visit(node, {seen, uses}) do
      {seen, uses} =
        if is_map_key(seen, node.data.id) or algorithm?(node),
          do: {seen, uses},
          else: Enum.reduce(operands(node), {Map.put(seen, node.data.id, true), uses}, &visit/2)

      {seen, [node | uses]}
    end

    defp search(uses, loops) do
      {_, table} = Numbering.number(uses, %Numbering{})
      number = &table.by_id[&1.data.id]

      found = %{
        table: table,
        present: MapSet.new(table.met),
        open: MapSet.new(loops, number),
        differentiated: MapSet.new(differentiated(loops), number),
        inside: MapSet.new(),
        replaced: %{}
      }

      blocks =
        for %{data: %{op: :block, args: [%kind{} | _]}} = node when kind in @blocks <- uses,
            do: node

      found = blocks |> Enum.uniq_by(& &1.data.id) |> Enum.reduce(found, &match/2)

      # A block whose value nothing reads is gone, and is made again.
      found =
        for matrix <- Enum.uniq_by(Enum.flat_map(uses, &matrices/1), & &1.data.id),
            decompose <- decompositions(matrix),
            reduce: found do
          found ->
            if Enum.empty?(found.open) or number.(matrix) in found.inside,
              do: found,
              else: match(owner(decompose.(matrix)), found)
        end

      for node <- uses, new = found.replaced[number.(node)], into: %{}, do: {node.data.id, new}
    end

    defp match(%{data: %{args: [options, inputs, body, callback]}} = block, found) do
      copy = owner(apply(callback, [options | inputs]))
      results = Composite.flatten_list([hd(copy.data.args)])
      {numbers, table} = Numbering.number(results, %{found.table | met: []})
      inside = MapSet.new(table.met)
      ours = if is_tuple(body), do: Expr.tuple(block, Tuple.to_list(body)), else: block

      pairs =
        for {number, theirs, one} <- Enum.zip([numbers, results, Composite.flatten_list([ours])]),
            number in found.present and number in inside and theirs.shape == one.shape,
            into: %{},
            do: {number, Nx.as_type(one, theirs.type)}

      if pairs == %{} do
        found
      else
        # A second derivative runs Nx's loops backwards, so then everything takes their signs.
        pairs =
          if MapSet.disjoint?(inside, found.differentiated),
            do: pairs,
            else: Map.new(List.wrap(table.by_id[block.data.id]), &{&1, copy})

        %{
          found
          | table: table,
            open: MapSet.difference(found.open, inside),
            inside: MapSet.union(found.inside, inside),
            replaced: Map.merge(pairs, found.replaced)
        }
      end
    end

    # The derivative of a loop first counts its rounds, with the same condition.
    defp differentiated(loops) do
      groups = Enum.group_by(loops, &Enum.at(&1.data.args, 2).data.id)
      for {_, [_, _ | _] = group} <- groups, loop <- group, do: loop
    end

    # What an algorithm may have been given, if this is where its batch's axis is first named.
    # The user may have given it that name before, so the operand of SVD's test for zeros counts too.
    defp matrices(%{names: [name, _, _], data: %{op: op}} = node)
         when name in @batches and op not in [:constant, :eye, :iota] do
      cond do
        op == :equal and name == :vector -> Enum.filter(operands(node), &(Nx.rank(&1) == 3))
        Enum.any?(operands(node), &(List.first(&1.names) == name)) -> []
        op == :reshape -> operands(node) ++ [node]
        true -> [node]
      end
      |> Enum.map(&Nx.rename(&1, List.duplicate(nil, Nx.rank(&1))))
      |> Enum.filter(&(Nx.rank(&1) >= 2 and &1.vectorized_axes == []))
    end

    defp matrices(_node), do: []

    defp decompositions(matrix) do
      square? = Nx.axis_size(matrix, -1) == Nx.axis_size(matrix, -2)
      singular = for full? <- [true, false], do: &LinAlg.svd(&1, full_matrices?: full?)

      if(square?, do: [&LinAlg.cholesky/1, &LinAlg.lu/1, &LinAlg.eigh/1], else: []) ++
        for(mode <- [:reduced, :complete], do: &LinAlg.qr(&1, mode: mode)) ++
        if(Nx.Type.complex?(matrix.type), do: [], else: singular)
    end

    # The node that gives a result, or all of a tuple.
    defp owner(results) when is_tuple(results), do: hd(elem(results, 0).data.args)
    defp owner(result), do: result

    defp batched?(node), do: Enum.any?(operands(node), &(List.first(&1.names) in @batches))
  end
end
