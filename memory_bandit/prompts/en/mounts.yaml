timeout: No answer within {{ seconds }} s. The call may still take effect, so check before you repeat it.
raised: "The tool failed: {{ error }}"
cut: "[Cut: only the first {{ shown }} of {{ total }} characters are shown. Ask for less.]"
empty: Done, with nothing to show.
