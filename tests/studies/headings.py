"""Random headings for the columns of a simulated study."""

# For each column: usual headings, unusual headings, and German, Spanish and French ones.
# A pair of columns shares one entry, with a slash between its two headings.
_HEADINGS = {
    "participant": (
        "subject participant subjID id Subject participant_id",
        "volunteer SubjCode respondent who sID",
        "Versuchsperson sujeto sujet",
    ),
    "group": ("group Group condition", "cohort dx site", "Gruppe grupo groupe"),
    "block": (
        "block Block block_num",
        "round miniblock stage part game",
        "Abschnitt bloque bloc",
    ),
    "trial": ("trial Trial trial_num trialNumber", "t tr step TrialCt", "Durchgang ensayo essai"),
    "choice": (
        "choice Choice action chosen response",
        "ch pick sel answer opt_taken",
        "Wahl elección choix",
    ),
    "key": (
        "response key key_resp.keys side",
        "btn press hand LR kp",
        "Taste tecla touche",
    ),
    "go": ("response keyPressed action choice", "go pressed approach", "gedrückt pulsó appui"),
    "left/right": (
        "stim_left/stim_right option_1/option_2 left_stim/right_stim option1/option2",
        "imgL/imgR frcA/frcB s1/s2 fractal_l/fractal_r",
        "links/rechts izquierda/derecha gauche/droite",
    ),
    "context": (
        "pair state context cue stimulus condition",
        "type casino set room ctx",
        "Paar contexto paire",
    ),
    "trial_type": ("trialtype pair type condition", "tt offer combo", "Typ tipo paire"),
    "forced": ("forced is_forced", "instructed frc cued", "erzwungen forzado forcé"),
    "outcome": (
        "reward outcome Reward feedback points",
        "rwd earned coins pay o",
        "Belohnung recompensa récompense",
    ),
    "cost": ("outcome loss shock cost", "pain penalty pun", "Strafe castigo perte"),
    "state": ("outcome winner result", "st lucky target", "Ergebnis resultado résultat"),
    "gain/loss": (
        "gain/loss win/loss reward/punishment",
        "plus/minus amtW/amtL",
        "Gewinn/Verlust ganancia/pérdida gain/perte",
    ),
    "forgone": (
        "outcome_unchosen forgone counterfactual other_reward",
        "cf alt_pay o2",
        "entgangen alternativa manqué",
    ),
    "cue": ("cue cs CS stimulus", "picture food shape img", "Reiz estímulo indice"),
    "us": ("outcome shock US us", "zap allergy puff sr", "Schock descarga choc"),
    "response": (
        "rating expectancy prediction response",
        "vas judgement amp guess",
        "Erwartung valoración attente",
    ),
    "rt": ("rt RT reaction_time", "latency respTime", "Reaktionszeit latencia temps"),
    "onset": ("onset time_elapsed stim_onset", "t0 clock", "Beginn inicio début"),
    "age": ("age Age", "yrs", "Alter edad âge"),
    "sex": ("sex gender", "mf", "Geschlecht sexo sexe"),
    "colour": ("colour frame_color background", "bg hue", "Farbe color couleur"),
    "iti": ("iti ITI jitter", "gap wait", "Pause intervalo délai"),
    "date": ("date", "testedOn", "Datum fecha journée"),
    "correct": ("correct accuracy acc", "opt hit", "richtig acierto juste"),
    "best": ("best_option correct_answer", "good hiP", "beste mejor meilleur"),
    "stay": ("stay repeat", "same rep", "bleiben repite reste"),
    "total": ("total total_points cumulative_reward", "bank cum", "Summe acumulado cumul"),
    "previous": ("prev_outcome last_outcome", "lag1", "vorher anterior précédent"),
}


def sample_headings(rng, style, columns):
    """Return a distinct heading in `style` for each of `columns`, by column."""
    if style == "meaningless":
        prefix = rng.choice(["V", "var", "col_", "x"])
        return {column: f"{prefix}{number}" for number, column in enumerate(columns, 1)}
    language_index = rng.randrange(3)
    while True:
        headings = {}
        for entry, (usual, unusual, foreign) in _HEADINGS.items():
            if style == "foreign":
                heading = foreign.split()[language_index]
            else:
                is_unusual = style == "unusual" and rng.random() < 0.6
                heading = rng.choice((unusual if is_unusual else usual).split())
            headings.update(zip(entry.split("/"), heading.split("/"), strict=True))
        if len({headings[column].lower() for column in columns}) == len(columns):
            return {column: headings[column] for column in columns}
