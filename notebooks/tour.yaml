# The source of tour.ipynb and tour.ja.ipynb, which `make docs` writes.
# A cell is a text in both languages, or code. In code, «English¦日本語» is a choice between the two.
- en: |
    # A tour of MemoryBanditWorkflow

    Models that are given memory tools rarely use them. This harness gives a model a schedule of tool
    calls, and holds it to that. Here you step through a maze game, change its schedule, fork it, and
    then build a small agent with a rule and a memory.

    **No key is needed.** Without one, a rule-based player and a script stand in for the model, which shows
    the harness and says nothing about language models. To have Gemini play, set `GOOGLE_API_KEY` in the
    environment or in Colab's secrets. This notebook is tested in Jupyter; Colab itself has not been tried.

    The first cell installs the package. Outside a clone, as in Colab, set `PACKAGE` to the path of a wheel,
    or to `git+` and the repository's address.
  ja: |
    # MemoryBanditWorkflow を触ってみる

    モデルに記憶ツールを渡しても、なかなか使ってくれません。そこでこのハーネスは、ツール呼び出しの予定表をモデルに渡し、そのとおりに実行させます。このノートブックでは、迷路ゲームを一手ずつ進め、予定表を書き換え、途中から分岐させます。最後に、ルールと記憶を持つ小さなエージェントを作ります。

    **API キーは不要です。** キーがない場合は、モデルの代わりにルールベースのプレイヤーと台本が動きます。ハーネスの動作は確認できますが、言語モデルの実力を示すものではありません。Gemini にプレイさせるには、環境変数か Colab のシークレットに `GOOGLE_API_KEY` を設定してください。動作確認は Jupyter で行っており、Colab では未確認です。

    最初のセルでパッケージをインストールします。Colab など、クローンの外で動かすときは、`PACKAGE` を wheel のパスか、先頭に `git+` を付けたリポジトリの URL に書き換えてください。
- code: |
    import os
    import subprocess
    import sys
    from importlib.util import find_spec

    PACKAGE = os.environ.get("MBW_PACKAGE", "..")
    if not find_spec("memory_bandit"):
        subprocess.run([sys.executable, "-m", "pip", "install", "-q", PACKAGE], check=True)
- code: |
    from contextlib import suppress
    from tempfile import mkdtemp

    with suppress(Exception):  # «not in Colab, or no such secret¦Colab 以外の場合や、シークレットがない場合»
        from google.colab import userdata

        os.environ.setdefault("GOOGLE_API_KEY", userdata.get("GOOGLE_API_KEY"))

    has_key = bool(os.environ.get("GOOGLE_API_KEY") or os.environ.get("GEMINI_API_KEY"))
    db = f"{mkdtemp()}/tour.db"  # «every step is saved here¦すべてのステップがここに保存されます»
    print("«Gemini plays.¦Gemini がプレイします。»" if has_key else "«No key: nothing here is a language model.¦キーがないため、言語モデルは使いません。»")
- en: |
    ## Step through the maze

    The player has to find the sword, beat the bear and reach the flag. A **thread** is one stored game or
    conversation, and `step` takes one turn of it. Run the cell with `game.step()` again for another move, and click a line to see all of it.
  ja: |
    ## 迷路を一手ずつ進める

    剣を見つけ、熊を倒し、旗にたどり着けばクリアです。保存されるゲームや会話の一つひとつを**スレッド**と呼び、`step` で 1 ターン進みます。`game.step()` のセルを実行するたびに一手進みます。行をクリックすると全文が開きます。
- code: |
    from memory_bandit import load_agent

    game = load_agent("maze").thread(db=db, seed=1, lang="«en¦ja»", options={"quiz": False})
- code: |
    game.step()
    game
- en: |
    ## Read the schedule, and change it

    Each turn goes down a list of tool calls, the **workflow**. Each entry, or **bandit**, comes up with its own
    probability, and the model must then make that call successfully. `0.5 × 3` means three draws at 50%.
    The last entry is the move, which is certain.
  ja: |
    ## 予定表を見て、書き換える

    毎ターン、**ワークフロー**と呼ぶツール呼び出しのリストを上から順にたどります。各項目（**バンディット**）はそれぞれの確率で当たり、モデルは当たった呼び出しを必ず成功させなければなりません。`0.5 × 3` は、50% のくじを 3 回引くという意味です。最後の項目が迷路の一手で、これは必ず実行されます。
- code: |
    game.schedule
- en: |
    The model can edit this schedule with its own tools, and `call` lets you use the same ones between turns.
    Make it read a note three times in every turn.
  ja: |
    モデルは自分のツールでこの予定表を編集できます。ターンの合間なら、`call` で同じツールを手元から呼び出せます。毎ターン必ず 3 回メモを読むようにしてみましょう。
- code: |
    print(game.call("/sys/bandit_schedule", tool_name="memory_read", prob=1, times=3))
    game.step()
    game
- en: |
    ## Fork it

    A fork is a new thread from the end of an earlier turn. This one starts before your edit, and sets that
    entry's probability to 0. The entries that read a fixed note stay. `run` goes on to the end of the game, or here for at most 40 turns (5 with a key, to keep it cheap).
  ja: |
    ## 途中から分岐させる

    `fork` は、過去のターンの終わりから新しいスレッドを作ります。ここでは編集前の時点に戻り、今度は同じ項目の確率を 0 にします。決まったメモを読むほかの項目は残ります。`run` はゲームが終わるまで進めます。この例では最大 40 ターン（キーがある場合は、費用を抑えるため 5 ターン）です。
- code: |
    other = game.fork(1)
    other.call("/sys/bandit_schedule", tool_name="memory_read", prob=0)
    other.run(max_turns=5 if has_key else 40)
    other
- en: |
    These are the notes that it has, and its report, in which you can replay every turn.
  ja: |
    このスレッドが持っているメモと、全ターンを再生できるレポートです。
- code: |
    other.notes
- code: |
    other.report()
- en: |
    ## Build an agent with a rule

    This one may refund only an order that it has looked up, and only after the customer has said yes. It
    also has to write a note before it answers. Notes go to a **bank**, a memory that outlasts the thread.
  ja: |
    ## ルールを持つエージェントを作る

    このエージェントが返金できるのは、照会済みの注文だけで、しかもお客さんが「はい」と答えた後に限られます。また、回答の前には必ずメモを書きます。メモは**バンク**に入り、スレッドが終わっても残ります。
- code: |
    from memory_bandit import Agent, Bank
    from memory_bandit.testing import ScriptedModel, call


    def lookup_order(order_id: int) -> str:
        """«Look an order up by its number.¦注文番号で注文を照会する。»"""
        return f"«Order {order_id}: two candles, 2,400 yen.¦注文 {order_id}: ろうそく 2 本、2,400 円。»"


    def refund(order_id: int) -> str:
        """«Give the money for an order back.¦注文の代金を返金する。»"""
        return f"«Order {order_id} is refunded.¦注文 {order_id} を返金しました。»"


    question = "«Refund order {order_id}?¦注文 {order_id} を返金してよろしいですか？»"
    shop = Agent(
        "shop",
        instructions="«You refund broken goods, and note what happened.¦商品が壊れていた場合は返金し、経緯をメモに残してください。»",
        tools=[lookup_order, refund],
        requires={"refund": {"after": "lookup_order", "same": "order_id", "confirm": question}},
        workflows={"main": ["memory_new", "reply"]},
    )

    script = ScriptedModel(
        call("refund", order_id=7),  # «too early: the rule stops it¦照会の前なので、ルールに止められます»
        call("lookup_order", order_id=7),
        call("refund", order_id=7),
        call("memory_new", title="«Order 7¦注文 7»", text="«It came broken, and was refunded.¦割れて届いたため返金した。»"),
        "«I am sorry about that. Your money is on its way.¦申し訳ありませんでした。返金の手続きが済みました。»",
    )
    chat = shop.thread(db=db, bank="kim", lang="«en¦ja»", model=None if has_key else script)
    chat.step("«Order 7 came broken. Please refund it.¦注文 7 が割れて届きました。返金してください。»")
    chat
- code: |
    chat.step("«Yes¦はい»")
    chat
- en: |
    ## See what was remembered

    Any later thread with `bank="kim"` can search these notes.
  ja: |
    ## 何を覚えたかを見る

    `bank="kim"` を指定したスレッドなら、後からでもこのメモを検索できます。
- code: |
    Bank("kim", db=db)
- en: |
    Next, the [tutorial](../docs/tutorial.md) builds such an agent in a file, with a test.
  ja: |
    続きは[チュートリアル](../docs/tutorial.md)（英語）へどうぞ。同じようなエージェントをファイルに書き、テストも付けます。
