timeout: "{{ seconds }} 秒以内に応答がありませんでした。処理は実行されている可能性があります。"
still_running: このツールの前の呼び出しがまだ実行中のため、今回は開始しませんでした。前の呼び出しは後で効果が出る可能性があります。
command: このツールは、メッセージ以外も変更する LangGraph の Command を返しました。これは扱えません。効果が出た可能性があります。
attached: 結果は添付のとおりです。
raised: "ツールの実行に失敗しました: {{ error }}"
cut: "[省略: 全 {{ total }} 文字のうち先頭の {{ shown }} 文字だけを表示しています。]"
empty: 完了しました。表示する内容はありません。
clash: この呼び出しは実行されましたが、同時に動いた別の呼び出しが世界の同じ部分を先に変更したため、この変更は捨てられました。

child: "エージェント {{ name }} に作業を任せ、その回答を返します。{% if role %}指示の冒頭: {{ role }}{% endif %}"
child_waits: 人の返答を待っています。
child_failed: "エージェントは作業を終えられませんでした。{{ cause }}{% if acted %} 次の呼び出しは実行済みか、その可能性があります: {{ acted | join('; ') }}{% endif %}"
child_gone: この作業をしていたエージェントは、もうツールの中にありません。
child_not_confirmed: エージェントは途中で止まりました。ユーザーに「{{ question }}」と尋ねましたが、はっきりした「はい」は返りませんでした。ユーザーのメッセージが続きます。

server: "MCP サーバーのツール: {{ names | join('、') or 'なし' }}{% if more %} ほか {{ more }} 個{% endif %}。"
server_refused: "サーバー {{ name }} が認証情報を拒否したため、呼び出しは実行されていません: {{ cause }}。やり直しても結果は変わりません。"
server_failed: |
  サーバー {{ name }} の呼び出しに失敗しました: {{ cause }}
  処理は実行済みかもしれません。次の呼び出しでは、必要に応じて再接続します。

skill: |
  {{ body }}
  {% if compatibility %}

  動作条件: {{ compatibility }}
  {% endif %}
  {% if files %}

  {{ reader }} で読めるファイル: {{ files | join('、') }}{% if more %} ほか {{ more }} 個{% endif %}
  {% endif %}
read: このスキルのファイルを、スキルのフォルダーからの相対パスで指定して読みます。スクリプトは表示するだけで、実行しません。
read_on: "[全 {{ total }} 文字。続きを読むには offset に {{ offset }} を指定して呼び出してください。]"
no_file: このスキルに {{ path }} というファイルはありません。スキルの外のファイルは読めません。最も近いのは {{ closest }} です。
unreadable: "{{ path }} は表示できません。表示できるのは {{ limit }} バイトまでのテキストファイルだけです。"
past_end: このテキストは {{ total }} 文字しかありません。offset を小さくしてください。
skills: |
  スキルは作業の種類ごとの手順書です。当てはまるものがあれば、まず subtool_show にパスを渡して読んでください:
  {% for line in lines %}
  - {{ line }}
  {% endfor %}
  {% if more %}
  残りの {{ more }} 件は subtool_show("/skills") で見られます。
  {% endif %}
