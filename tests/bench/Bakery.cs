// 60% in Knead, 30% in Proof and 10% in Cool, by time. usage: Bakery [ROUNDS of 100 ms]
// Knead stays in its own code, Proof is in the class library's, and Cool allocates.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Runtime.CompilerServices;

interface IRecipe
{
    int Stir(int dough);
}

class Rye : IRecipe
{
    public int Stir(int dough) => (dough * 31 + 7) % 1000003;
}

class Spelt : IRecipe
{
    public int Stir(int dough) => (dough * 17 + 3) % 1000003;
}

static class Bakery
{
    static readonly IRecipe[] recipes = { new Rye(), new Spelt() };
    static int loaves = 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Knead()
    {
        for (int i = 0; i < 20000; i++)
            loaves = recipes[loaves % 2].Stir(loaves);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Proof()
    {
        var shelf = new Dictionary<string, int>();
        for (int i = 0; i < 500; i++)
            shelf[$"loaf {(loaves + i * 7919) % 1000}"] = i;
        loaves += string.Join(",", shelf.Keys.OrderBy(name => name, StringComparer.Ordinal)).Length;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Cool()
    {
        var rack = new List<int[]>();
        for (int i = 0; i < 2000; i++)
            rack.Add(new int[i % 50]);
        loaves += rack.Count;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Repeat(Action step, int milliseconds)
    {
        for (var clock = Stopwatch.StartNew(); clock.ElapsedMilliseconds < milliseconds;)
            step();
    }

    static void Main(string[] args)
    {
        for (int round = args.Length > 0 ? int.Parse(args[0]) : 20; round > 0; round--) {
            Repeat(Knead, 60);
            Repeat(Proof, 30);
            Repeat(Cool, 10);
        }
        Console.WriteLine($"{loaves} loaves");
    }
}
