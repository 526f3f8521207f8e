# For the user
done: "実行しました: {{ call }}。"
not_done: "実行していません: {{ call }}。"
failed: "失敗したため、実行していません: {{ call }}。"
unfinished: "途中で止まったため、完了していない可能性があります: {{ call }}。"
refused_by_user: "承認されなかったため、実行していません: {{ call }}。"
refused_by_staff: "担当者が承認しなかったため、実行していません: {{ call }}。"
partly: "内容を変えて何度か試し、その一部だけを実行しました: {{ call }}。"
done_before: "すでに一度実行しています: {{ call }}。"
earlier_ok: |
  以前に実行済みです。今回は{{ "失敗しました" if failed else "実行していません" }}: {{ call }}。
earlier_unknown: |
  以前の試行が反映されている可能性があります。今回は{{ "失敗しました" if failed else "実行していません" }}: {{ call }}。
task_for: "{{ child }} への依頼"
unsure: 必要な手順が成功したかどうか、確認できませんでした。
changed: "担当者が内容を変更しました。変更前: {{ asked }}。変更後: {{ call }}。"
unknown: |
  {{ "「" ~ call ~ "」" if quoted else call ~ " " }}が実行されたかどうか分かりません。もう一度依頼する前にご確認ください。
maybe_twice: "実行しました。その前の試行も反映されている可能性があります: {{ call }}。"
waits_for_user: "承認待ちのため、まだ実行していません: {{ call }}。"
waits_for_staff: "担当者の判断を待っているため、まだ実行していません: {{ call }}。"
missed: 必要な手順を終えられなかったため、お答えできませんでした。
stopped: お答えする前に処理が止められました。
error: エラーのため、お答えできませんでした。
running: まだ回答がありません。処理は中断されたか、続いているところです。
allow: はい。
refuse: "いいえ。{{ reason }}"

# For the model
to_model: |
  {% for call in calls %}
  現時点で未実行: {{ call }}。
  {% endfor %}
  未実行のまま終わる場合は、回答でそのことを伝えてください。
held: "その呼び出しが担当者の判断を待つ間に、ユーザーから次のメッセージが届きました:"
of_a_child: |
  エージェントの回答にかかわらず、呼び出しの記録は次のとおりです:
  {% for line in lines %}
  - {{ line }}
  {% endfor %}
edited: "承認者が {{ asked }} を {{ call }} に変更しました。"
