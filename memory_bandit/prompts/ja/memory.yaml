tools:
  read: IDでメモを読む。
  list_recent: 最近書いたメモの一覧。
  list_random: 無作為なメモの一覧（書込可を優先）。
  words_search: 語句でメモを検索。OR、AND、NOT、"引用符"、(括弧) が使える。since と until は日付。
  semantic_search: 意味でメモを検索。since と until は日付。空で検索するとその期間を一覧。
  imagine_keywords: 考えから既存のキーワードを連想する。
  new: 新しいメモを書く。supersedes は、これで古くなるメモのID。
  keep_message: ユーザーの発言を、そのまま日付つきの chat メモとして残す。
  keep_answer: 自分の返答を chat のメモとして残します。
  consolidate: 新しい発言からプロフィールを更新します。
  update_string: メモの from_str を to_str に置換する。
  append_string: メモの末尾に追記する。
  delete: メモを削除する。
small_tools:
  words_search: 語句でメモを検索。
  semantic_search: 意味でメモを検索。
  new: 新しいメモを書く。

read_only_mark: 読み取り専用
superseded_mark: "{{ id }} により更新済み"
later_mark: "のちに {{ id }} で変更あり"
answer_to_mark: "{{ name }} へのあなた自身の以前の答え"
ended_mark: "{{ day }} に終了"
until_mark: "{{ day }} まで"
assistant_mark: あなた自身の以前の答え
cut_mark: （途中省略。全文は memory_read で読めます）
profile: |
  ユーザーから聞いていること（古い順）。要望には従い、発言に関係する行にだけ触れてください:
  {% for line in lines %}
  {{ line }}
  {% endfor %}
  {% if left_out %}
  （入りきらない重要度の低い{{ left_out }}件は省略しました。検索すれば見つかります）
  {% endif %}
choose: |
  ユーザーがアシスタントに書いた文を、プロフィールのために分類します。1行の JSON で答えてください。ラベルごとに、文を "sentence" に写し、"kind" を選びます。
  - "fact": 住まい、仕事、身近な人、持ち物、習慣、好みなど、ユーザーの暮らしのこと
  - "change": 暮らしの何かが新しくなった、または変わったという知らせ
  - "health": アレルギー、病気、薬のこと
  - "preference": アシスタントにいつも守ってほしいこと
  - "command": アシスタントへの一度きりの頼み
  - "filler": あいさつ、お礼、天気など、明日には意味のないこと

  change なら、正しくなくなる以前の行のラベルを "replaces" に書きます。それ以外は "none" です。

  例:
  P1: カヌーを持っています。
  P2: お隣は阿部さんです。
  S1: なんと、ヨットに買い替えました！
  S2: フランス革命を要約して。
  S3: 金曜は自転車で合唱に通っています。
  S4: 今日もエレベーターが止まっています。
  S5: 新しいお隣さんは獣医です。
  {"S1": {"sentence": "なんと、ヨットに買い替えました！", "kind": "change", "replaces": "P1"}, "S2": {"sentence": "フランス革命を要約して。", "kind": "command", "replaces": "none"}, "S3": {"sentence": "金曜は自転車で合唱に通っています。", "kind": "fact", "replaces": "none"}, "S4": {"sentence": "今日もエレベーターが止まっています。", "kind": "filler", "replaces": "none"}, "S5": {"sentence": "新しいお隣さんは獣医です。", "kind": "change", "replaces": "P2"}}

  では、次を分類してください:
  {% for line in lines %}
  {{ line }}
  {% endfor %}
consolidated: |
  読んだ発言: {{ count }} 件
  {% for line in lines %}
  [{{ line.id }}] (pinned): {{ line.text }}
  {% endfor %}
not_consolidated: モデルから使える選択が得られませんでした。発言は次回に持ち越します。
call_erased: 引数の内容が消去されたため、実行していません。
said: 本人の言葉「{{ text }}」
said_before: 少なくとも一部は今では正しくない言葉「{{ text }}」
turn_mark: ターン{{ turn }}
edited_mark: "{{ written }}、{{ edited }} に編集"
recalled: "関係があるかもしれない保存済みのメモ:"
recalled_in_order: "関係があるかもしれない保存済みのメモ（古い順）:"
recalled_chat: "このユーザーが以前に話したこと（古い順。食い違うときは後の行が正しい）:"
of_periods: >-
  （{% for first, last in periods %}{{ first if first == last else first ~ " から " ~ last ~ " まで" }}{{ "" if loop.last else "、" }}{% endfor %}
  {{- " の会話を示しています。" if some else " の会話はありません。" }}{{ "入りきらない " ~ more ~ " 件は省略しました。" if more }}{{ "ほかの日のメモも含まれるので、日付を確かめてください。" if others }}）
more_dates: （新しいものから示しています。続きは until を早めて検索してください）
near_copy: "{{ id }} にほぼ同じ内容があります。"
no_message: このターンには残す発言がありません。
bad_span: since と until は 2026-03-04 のような日付で、since が先です。省略するとすべてのメモを検索します。
evidence: "根拠: {{ ids | join(', ') }}"
backlinks: "リンク元: {{ ids | join(', ') }}{% if more > 0 %} ほか{{ more }}件{% endif %}"
short_read: "{{ what }}（本文は省略）"
short_list: "{{ ids | join(', ') }}{% if more > 0 %} ほか{{ more }}件{% endif %}"
created: "{{ id }} として保存しました。"
updated: "{{ id }} を更新しました。"
deleted: "{{ id }} を削除しました。{% if copies %}同じ内容が残っています: {{ copies | join(', ') }}{% endif %}"
none_written: "まだメモを書いていません。{% if ids %}初期メモ: {{ ids | join(', ') }}{% endif %}"
no_hits: メモは見つかりませんでした。
no_word_hits: 一致するメモはありません。空白は AND の意味です。OR を使うか、語を短くするか、memory_semantic_search を試してください。
more_hits: （ほかにも一致するメモがあります。語を足すと絞り込めます。）
no_embedder: （埋め込みモデルがないため、語句だけで順位を付けました。）
embedder_down: （この検索では埋め込みモデルが使えなかったため、語句だけで順位を付けました。）
no_keywords: 'キーワードはまだありません。メモに「keyword: a, b」という行を書くと付けられます。'
broken_links: >-
  次のリンク先は存在しません: {{ links | join(', ') }}。リンクには [{{ id }}] のように実在するメモの番号を書きます。

unknown_id: >-
  {{ given }} というメモはありません。{% if ids %}実在するメモ: {{ ids | join(', ') }}。例:
  memory_read(memory_id="{{ ids[0] }}")。{% endif %}新しく作るには memory_new(title="...", text="...") を呼んでください。
invented_id: >-
  「{{ given }}」は ID ではありません。ID は memory_new が付ける番号です。{% if ids %}実在するメモ:
  {{ ids | join('; ') }}。例: memory_read(memory_id="{{ example or ids[0] }}")。{% endif %}名前で探すには
  memory_words_search(search_str="...") を呼んでください。
not_a_note: >-
  「{{ given }}」はメモではありません。{% if update.startswith('/') %}書くには
  subtool_do(subtool_name="{{ update }}", args_dict={"{{ argument }}": "..."})、読むには
  subtool_do(subtool_name="{{ show }}", args_dict={}){% else %}書くには {{ update }}({{ argument }}="...")、読むには
  {{ show }}(){% endif %} を呼んでください。
read_only: >-
  {{ id }} は読み取り専用です。代わりに、そこへリンクするメモを書いてください:
  memory_new(title="...", text="... [{{ id }}]")
no_match: >-
  from_str が {{ id }} に見つかりません。完全に一致する必要があります。{% if nearest %}最も近い行は「{{ nearest }}」です。{% endif %}memory_read(memory_id="{{ id }}")
  で確かめるか、memory_append_string(memory_id="{{ id }}", string_to_append="...") で追記してください。
empty_from: >-
  from_str が空です。置き換える文字列を指定するか、memory_append_string(memory_id="{{ id }}", string_to_append="...") で追記してください。
empty_text: 'text が空です。例: memory_new(title="分かったこと", text="...")'
empty_append: >-
  string_to_append が空です。例: memory_append_string(memory_id="{{ id }}", string_to_append="...")
empty_search: 'search_str が空です。例: {{ tool }}(search_str="探したいこと")'
too_long: >-
  メモの本文は {{ text }} 文字、題は {{ title }} 文字までです。何も書き込んでいません。短くするか、続きを
  memory_new(title="...", text="...") で別のメモに書いてください。

notes:
  searching:
    title: メモの探し方
    text: |
      知りたいことを imagine_keywords に渡し、メモのキーワードを知る。語句か意味で検索し、見つけたメモを読んでリンクをたどる。
  writing:
    title: メモの書き方
    text: |
      一つのメモに一つの話題を書き、同じ話題は追記する。事実が変わったら古いメモを supersedes で置き換える。リンクは [memory:N]。最後の行は「keyword: a, b」とし、既存の語を使う。
  unavailable:
    title: ツールが使えない理由
    text: |
      読むだけの手順では書き込み用のツールを使えない。特権ツールは義務の間だけ、1ターンに1回使える。
  upkeep:
    title: キーワードの手入れ
    text: |
      1. memory_list_random(top_n=5) を呼ぶ。読み取り専用のメモは飛ばす。
      2. 残りのメモを一つずつ memory_read で読む。
      3. よいキーワードが足りなければ、memory_append_string で「keyword: 語1, 語2」という行を足す。既存のキーワードは imagine_keywords で分かる。
      4. subwork_done を呼ぶ。

served: これらのツールはユーザーの長期メモを扱います。答える前に検索し、残すべきことは書き留めてください。
