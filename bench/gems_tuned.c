/* gems.py for two random players, with the four colours as the bytes of one word: the
   practical speed limit for one core. Reads a line for each card, with its tier, colour, points and
   four costs. Prints seconds a game, the mean of the rounds and the first player's share of wins. */
#include <stdint.h>
#include <stdio.h>
#include <time.h>

enum { GAMES = 200000, GOAL = 15, HAND_LIMIT = 10, SUPPLY = 5, MOST_CARDS = 64 };
#define ONES 0x01010101u
#define HIGHS 0x80808080u

typedef struct { uint32_t cost, bonus; int tier, points; } Card;
typedef struct { uint32_t tokens, bonus; int cards, points; } Player;

static Card tiers[3][MOST_CARDS];
static int sizes[3];
/* By the colours in stock and the size of a take: its choices, as gems. */
static uint32_t takes[16][4][6];
static int take_counts[16][4];
static uint64_t state = 1;

static inline int below(int bound) {
    state += 0xa0761d6478bd642fULL;
    __uint128_t mixed = (__uint128_t)state * (state ^ 0xe7037ed1a0b428dbULL);
    return (int)(((__uint128_t)((uint64_t)(mixed >> 64) ^ (uint64_t)mixed) * bound) >> 64);
}

static inline int total(uint32_t gems) { return gems * ONES >> 24; }

/* A bit for each colour of which there are at least so many. */
static inline int at_least(uint32_t gems, uint32_t least) {
    return ((((gems | HIGHS) - least * ONES) & HIGHS) >> 7) * 0x01020408u >> 24;
}

static inline uint32_t price(const Player *me, const Card *card) {
    uint32_t gaps = (card->cost | HIGHS) - me->bonus, owed = gaps & HIGHS;
    return gaps & (owed - (owed >> 7));
}

static int play(int *rounds) {
    const Card *decks[3][MOST_CARDS], *market[9];
    int left[3], on_sale = 0;
    for (int tier = 0; tier < 3; tier++) {
        for (int i = 0; i < sizes[tier]; i++) {
            int other = below(i + 1);
            decks[tier][i] = decks[tier][other];
            decks[tier][other] = &tiers[tier][i];
        }
        for (left[tier] = sizes[tier]; on_sale < 3 * tier + 3;)
            market[on_sale++] = decks[tier][--left[tier]];
    }
    Player seats[2] = {0};
    uint32_t bank = SUPPLY * ONES;
    for (int round = 0; round < 60 && seats[0].points < GOAL && seats[1].points < GOAL; round++) {
        ++*rounds;
        for (Player *me = seats; me < seats + 2; me++) {
            int affordable[9], buys = 0, room = HAND_LIMIT - total(me->tokens);
            for (int i = 0; i < on_sale; i++) {
                affordable[buys] = i;
                buys += (((me->tokens | HIGHS) - price(me, market[i])) & HIGHS) == HIGHS;
            }
            int stocked = at_least(bank, 1), size = __builtin_popcount(stocked);
            size = size < room ? size : room;
            size = size < 3 ? size : 3;
            int mixed = take_counts[stocked][size], plenty = room >= 2 ? at_least(bank, 4) : 0;
            int move = below(buys + mixed + __builtin_popcount(plenty)) - buys;
            if (move >= 0) {
                uint32_t gems = move < mixed ? takes[stocked][size][move]
                                             : 2 * takes[plenty][1][move - mixed];
                me->tokens += gems, bank -= gems;
                continue;
            }
            int place = affordable[move + buys];
            const Card *card = market[place];
            uint32_t paid = price(me, card);
            me->tokens -= paid, bank += paid;
            me->bonus += card->bonus, me->points += card->points, me->cards++;
            market[place] = left[card->tier] ? decks[card->tier][--left[card->tier]]
                                             : market[--on_sale];
        }
    }
    return 64 * (seats[0].points - seats[1].points) > seats[0].cards - seats[1].cards;
}

int main(void) {
    int tier, colour, points, rounds = 0, wins = 0;
    uint32_t a, b, c, d;
    while (scanf("%d %d %d %u %u %u %u", &tier, &colour, &points, &a, &b, &c, &d) == 7) {
        Card card = {a | b << 8 | c << 16 | d << 24, 1u << 8 * colour, tier - 1, points};
        tiers[tier - 1][sizes[tier - 1]++] = card;
    }
    for (int stocked = 0; stocked < 16; stocked++)
        for (int some = 0; some < 15; some++)
            if (!(some & ~stocked)) {
                int size = __builtin_popcount(some);
                takes[stocked][size][take_counts[stocked][size]++] = some * 0x00204081u & ONES;
            }
    clock_t start = clock();
    for (int i = 0; i < GAMES; i++) wins += play(&rounds);
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    printf("%.4e %.4f %.4f\n", seconds / GAMES, (double)rounds / GAMES, (double)wins / GAMES);
}
