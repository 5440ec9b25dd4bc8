/*
 * Stowage's parity volumes: the fold, unmaps and snapshots of one row, checked against promises 1 to 3 and 5.
 *
 * The row has two blocks, and M parity blocks. The hot replicas appear as one disk with a cache, since
 * replication.pml checks that m + 1 of them behave so while any m are lost. Between any two steps the target may
 * crash, one shard or everything may lose power, and up to M shards may be lost, any number of times. A power cut leaves each unflushed
 * block old or new, and that of a shard perhaps torn.
 *
 * Run scripts/check-model, or:
 *     spin -a -DM=2 parity.pml && gcc -O1 -DSAFETY -DNOREDUCE -o pan pan.c && ./pan -E -w24 -m100000
 * Expect "errors: 0". Add one -DNO_... switch to the spin line to remove a rule, and expect "errors: 1".
 *
 * Rules:
 *     NO_FILL           a fold first copies the rest of the row into hot
 *     NO_HOT_FLUSH      hot is flushed before the shards are written
 *     NO_PARITY_WRITE   the parity is written with the data
 *     NO_COLD_FLUSH     the shards are flushed before hot is unmapped
 *     NO_FOLD_LOCK      no write reaches the row while it is folded
 *     NO_PARITY_FIRST   an unmap durably frees the parity before it touches the data
 *     NO_COLD_FIRST     an unmap durably frees the shards before it touches hot
 *     NO_SWEEP          an opening makes the row consistent before it is read
 *     NO_VOID_RULE      a row that lacks both parity and data was being unmapped, and the sweep finishes that
 *     NO_HOLD           a snapshot is taken on all members between two folds (needs -DSNAPSHOT)
 *
 * Left out: the record and fencing, dirty marks (the one row is always swept), rot, and full pools.
 */

#ifndef M
#define M 1
#endif
#ifndef SNAPSHOT
#define SNAPSHOT 0
#endif
#define K 2
#define N (K + M)
#define WRITES 2

/* A data block is 0 for zeros, or the number of its write. A parity block is the pair that it was computed from. */
#define GARBAGE 7
#define HOLE 200
#define TORN 201
#define PAIR(a, b) ((a) * 8 + (b))
#define PART(pair, b) ((b) == 0 -> (pair) / 8 : (pair) % 8)
#define DATA(block) ((block) == HOLE -> 0 : ((block) == TORN -> GARBAGE : (block)))
#define CODE(block) ((block) == HOLE -> 0 : (block))
#define SHARD(snapshot, s) (snapshot -> coldLayer[s] : cold[s])
#define HOT(snapshot, b) (snapshot -> hotLayer[b] : hot[b])

byte hot[K] = HOLE, hotDurable[K] = HOLE;
byte cold[N] = HOLE, coldDurable[N] = HOLE;
bool lost[N];

bool taken;
byte hotLayer[K], coldLayer[N], takenWith[K];

/* Sets of values: what a read may return now, and after a power cut. */
byte readable[K] = 1, afterCut[K] = 1;

byte writes, lostCount;
byte i, missing, spare, p, row[K];
bool hole, wasHot[K];

inline cutShard(s) {
    if
    :: cold[s] = coldDurable[s]
    :: skip
    :: cold[s] != coldDurable[s] && cold[s] != HOLE && coldDurable[s] != HOLE -> cold[s] = TORN
    fi;
    coldDurable[s] = cold[s]
}

inline lose(s) {
    !lost[s] && lostCount < M;
    lost[s] = true; lostCount++; cold[s] = HOLE; coldDurable[s] = HOLE; coldLayer[s] = HOLE
}

inline mayFail() {
    if
    :: skip
    :: goto fault
    fi
}

inline flushCold() {
    d_step { for (i : 0 .. N - 1) { coldDurable[i] = cold[i] }; i = 0 };
    mayFail()
}

inline flushHot() {
    hotDurable[0] = hot[0]; hotDurable[1] = hot[1]
}

/* Gives the shards from..to their blocks of row[], or holes. A fault may come when any of them have theirs. */
inline store(from, to, emptied) {
    atomic {
        if :: hole = false :: hole = true fi;
        for (i : from .. to) {
            if
            :: !lost[i] && (i >= K || wasHot[i]) ->
                if
                :: cold[i] = ((emptied || (i < K -> row[i] : row[0] + row[1]) == 0) -> HOLE :
                              (i < K -> row[i] : PAIR(row[0], row[1])))
                :: hole
                fi
            :: else
            fi
        };
        i = 0
    };
    if :: hole -> goto fault :: else fi
}

/* Sets row[] from the shards. A lost block comes from any parity that is enough. A read takes a hole for zeros. */
inline decode(snapshot, holesToo) {
    row[0] = DATA(SHARD(snapshot, 0)); row[1] = DATA(SHARD(snapshot, 1));
    if
    :: lost[0] && lost[1] ->
        p = CODE(SHARD(snapshot, K));
        row[0] = (p != TORN && p == CODE(SHARD(snapshot, N - 1)) -> PART(p, 0) : GARBAGE);
        row[1] = (row[0] == GARBAGE -> GARBAGE : PART(p, 1))
    :: lost[0] != lost[1] ->
        i = (lost[0] -> 0 : 1);
        if
        :: !lost[K] && (holesToo || SHARD(snapshot, K) != HOLE) -> p = CODE(SHARD(snapshot, K))
        :: !lost[N - 1] && (holesToo || SHARD(snapshot, N - 1) != HOLE) -> p = CODE(SHARD(snapshot, N - 1))
        fi;
        row[i] = (p != TORN && PART(p, 1 - i) == row[1 - i] -> PART(p, i) : GARBAGE)
    :: else
    fi;
    i = 0; p = 0
}

inline overlay(snapshot) {
    row[0] = (HOT(snapshot, 0) == HOLE -> row[0] : HOT(snapshot, 0));
    row[1] = (HOT(snapshot, 1) == HOLE -> row[1] : HOT(snapshot, 1))
}

inline allColumns() {
    wasHot[0] = true; wasHot[1] = true
}

inline discardCold() {
    allColumns();
#ifdef NO_PARITY_FIRST
    store(0, N - 1, true);
#else
    store(K, N - 1, true);
    flushCold();
    store(0, K - 1, true);
#endif
#ifndef NO_COLD_FIRST
    flushCold()
#endif
}

inline write(b) {
    writes < WRITES;
    writes++;
    hot[b] = writes; readable[b] = 1 << writes; afterCut[b] = afterCut[b] | readable[b];
    if :: skip :: hotDurable[b] = hot[b] fi
}

inline takeHot() {
    flushHot();
    hotLayer[0] = hot[0]; hotLayer[1] = hot[1]; takenWith[0] = readable[0]; takenWith[1] = readable[1]
}

inline takeCold() {
    for (i : 0 .. N - 1) { coldDurable[i] = cold[i]; coldLayer[i] = cold[i] };
    i = 0
}

active proctype target() {
serve:
    atomic { row[0] = 0; row[1] = 0; wasHot[0] = false; wasHot[1] = false };
    if
    :: atomic { write(0) }
    :: atomic { write(1) }
    :: atomic { flushHot(); afterCut[0] = readable[0]; afterCut[1] = readable[1] }
    :: atomic { /* Read. */
        decode(false, true); overlay(false);
        assert(readable[0] >> row[0] & 1); assert(readable[1] >> row[1] & 1);
        readable[0] = 1 << row[0]; readable[1] = 1 << row[1] }
    :: atomic { taken -> /* Read the snapshot. */
        decode(true, true); overlay(true);
        assert(takenWith[0] >> row[0] & 1); assert(takenWith[1] >> row[1] & 1) }
    :: atomic { SNAPSHOT && !taken -> takeHot(); takeCold(); taken = true }
    :: /* Unmap. */
        atomic { readable[0] = readable[0] | 1; readable[1] = readable[1] | 1;
                 afterCut[0] = afterCut[0] | 1; afterCut[1] = afterCut[1] | 1 };
        discardCold();
        atomic { hot[0] = HOLE; hot[1] = HOLE; readable[0] = 1; readable[1] = 1 }
    :: hot[0] != HOLE || hot[1] != HOLE -> /* Fold. */
        atomic { decode(false, true); overlay(false); wasHot[0] = hot[0] != HOLE; wasHot[1] = hot[1] != HOLE };
#ifdef NO_HOLD
        if :: atomic { !taken -> takeCold() }; spare = 1 :: skip fi;
#endif
#ifndef NO_FILL
        hot[0] = row[0]; mayFail(); hot[1] = row[1]; mayFail();
#endif
#ifndef NO_HOT_FLUSH
        atomic { flushHot() }; mayFail();
#endif
#ifdef NO_PARITY_WRITE
        store(0, K - 1, false);
#else
        store(0, N - 1, false);
#endif
#ifndef NO_COLD_FLUSH
        flushCold();
#endif
#ifdef NO_FOLD_LOCK
        if :: atomic { write(0) } :: skip fi;
#endif
        if :: hot[0] = HOLE; mayFail(); hot[1] = HOLE :: hot[1] = HOLE; mayFail(); hot[0] = HOLE fi;
#ifdef NO_HOLD
        if :: atomic { spare == 1 -> takeHot(); taken = true; spare = 0 } :: else fi
#endif
    :: lostCount > 0 -> /* Rebuild the first lost shard, with its snapshot. It counts only once it is flushed. */
        atomic {
            for (missing : 0 .. N - 1) { if :: lost[missing] -> break :: else fi };
            decode(true, true);
            coldLayer[missing] = (!taken -> 0 : (missing < K -> row[missing] : PAIR(row[0], row[1])));
            decode(false, true);
            p = (missing < K -> row[missing] : PAIR(row[0], row[1]));
            cold[missing] = (p == 0 -> HOLE : p); coldDurable[missing] = cold[missing];
            lost[missing] = false; lostCount--; missing = 0; p = 0 }
    :: goto fault
    fi;
    goto serve;

fault:
    atomic {
        spare = 0; hole = false; row[0] = 0; row[1] = 0; wasHot[0] = false; wasHot[1] = false;
        if
        :: skip /* Only the target crashes. */
        :: cutShard(0)
        :: cutShard(1)
        :: cutShard(K)
        :: cutShard(N - 1)
        :: for (i : 0 .. N - 1) { cutShard(i) };
            for (i : 0 .. K - 1) {
                if :: hot[i] = hotDurable[i] :: skip fi;
                hotDurable[i] = hot[i]; readable[i] = afterCut[i]
            }
        fi;
        do :: lose(0) :: lose(1) :: lose(K) :: lose(N - 1) :: break od;
        /* A replica flushes when it is opened. */
        flushHot();
        for (i : 0 .. N - 1) { coldDurable[i] = cold[i] };
        i = 0
    };
#ifndef NO_SWEEP
    atomic {
        missing = lost[0] + lost[1];
        for (i : K .. N - 1) { spare = spare + (!lost[i] && cold[i] != HOLE) };
        i = 0; hole = spare < missing; spare = 0; missing = 0
    };
    if
#ifndef NO_VOID_RULE
    :: hole -> discardCold()
    :: (!lost[K] && cold[K] == HOLE) || (!lost[N - 1] && cold[N - 1] == HOLE) -> discardCold() /* If a pool is full. */
    :: !hole -> atomic { decode(false, false) };
#else
    :: atomic { decode(false, true) };
#endif
        atomic { wasHot[0] = false; wasHot[1] = false };
        store(K, N - 1, false);
        flushCold()
    fi;
#endif
    goto serve
}
