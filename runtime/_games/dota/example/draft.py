"""The choice of heroes, in Captains Mode and in all pick. Two allies swap theirs afterwards."""

from runtime._games.dota.example.cast import Cast
from runtime._games.dota.example.game import CAPTAINS_MODE, DIRE, GAME, RADIANT, State, enemy_of
from runtime._games.dota.example.player import Player
from runtime._games.dota.example.stage import Scene, Stage

_HIDDEN, _NONE = 0, -1
_RESERVE_SECONDS, _TURN_SECONDS = 130.0, 4


def draft(stage: Stage, cast: Cast) -> Scene:
    stage.enter(State.HERO_SELECTION)
    yield 2
    chosen = {player: player.truth.hero_id for player in cast.players}
    first, second = stage.random.sample(cast.winners, 2)
    chosen[first], chosen[second] = chosen[second], chosen[first]
    others = stage.random.sample(GAME["other_hero_ids"], len(GAME["other_hero_ids"]))
    mode = _captains_mode if stage.truth.game_mode == CAPTAINS_MODE else _all_pick
    yield from mode(stage, cast, chosen, others)
    yield 1
    stage.enter(State.STRATEGY)
    yield 4
    for player in cast.players:
        player["selected_hero"] = player.truth.hero_id
    yield 4


def _record(
    stage: Stage, hero_id: int, team: int | None, picker: Player | None, extra: float | None = None
) -> None:
    slot = picker and picker.slot
    stage.record(
        "draft", is_pick=bool(picker), team=team, hero_id=hero_id, player=slot, extra_time=extra
    )


def _captains_mode(stage: Stage, cast: Cast, chosen: dict[Player, int], others: list[int]) -> Scene:
    starter, order = stage.random.choice((RADIANT, DIRE)), GAME["captains_mode_order"]
    teams = [starter if step.isupper() else enemy_of(starter) for step in order]
    waiting = {team: stage.random.sample(cast.side(team), 5) for team in (RADIANT, DIRE)}
    reserve = {RADIANT: _RESERVE_SECONDS, DIRE: _RESERVE_SECONDS}
    stage.truth.draft_start_tick = stage.tick
    stage.set_rules(
        m_iStartingTeam=starter,
        m_iActiveTeam=starter,
        m_iPlayerIDsInControl=sum(1 << cast.side(team)[-1].id for team in waiting),
        m_fExtraTimeRemaining=list(reserve.values()),
    )
    for number, (step, team) in enumerate(zip(order, teams, strict=True)):
        yield (thought := stage.random.randint(2, 6))
        reserve[team] -= max(0, thought - _TURN_SECONDS)
        # Each team fills its own half of an array, so the indexes do not give the order.
        earlier = order[:number].count(step)
        if step in "Pp":
            picker = waiting[team].pop()
            picker["selected_hero"] = hero_id = chosen[picker]
            field = f"m_SelectedHeroes.{5 * (team - RADIANT) + earlier:04d}"
        else:
            picker, hero_id = None, others.pop()
            field = f"m_BannedHeroes.{7 * (team - RADIANT) + earlier:04d}"
        following = teams[min(number + 1, len(teams) - 1)]
        stage.set_rules(
            **{field: hero_id},
            m_iActiveTeam=following,
            m_fExtraTimeRemaining=list(reserve.values()),
        )
        _record(stage, hero_id, team, picker, reserve[following])


def _all_pick(stage: Stage, cast: Cast, chosen: dict[Player, int], others: list[int]) -> Scene:
    banned: list[int] = []

    def ban(hero_id: int) -> None:
        stage.set_rules(**{f"m_vecNewBannedHeroes.{len(banned):04d}": hero_id})
        banned.append(hero_id)
        _record(stage, hero_id, None, None)

    nominated = [others.pop() for _ in range(10)]
    stage.set_rules(m_BannedHeroes=nominated)
    yield 5
    for hero_id in nominated[::2] + [others.pop() for _ in range(3)]:
        ban(hero_id)
        stage.announce("HERO_BANNED", value=hero_id)
    sides = [stage.random.sample(cast.side(team), 5) for team in (RADIANT, DIRE)]
    yield 3
    rivals = sides[0][0], sides[1][0]
    for rival in rivals:
        rival["selected_hero"] = _HIDDEN
        yield 1
    ban(contested := others.pop())
    stage.announce("HERO_CHOICE_INVALID", rivals[0].id, rivals[1].id, contested)
    for rival in rivals:
        rival["selected_hero"] = _NONE
    sides[0][0].truth.has_randomed = True
    stage.resource[f"{sides[0][0].score_row}m_bHasRandomed"] = True
    locked = 0
    for turn in (slice(0, 2), slice(2, 4), slice(4, 5)):
        pickers = sides[0][turn] + sides[1][turn]
        stage.random.shuffle(pickers)
        for picker in pickers:
            yield stage.random.randint(1, 4)
            locked += 1
            picker["selected_hero"], picker["pick_order"] = _HIDDEN, locked
        yield 2
        for picker in pickers:
            picker["selected_hero"] = chosen[picker]
            _record(stage, chosen[picker], picker.team, picker)
